// Follows the car from fix to fix, and says when a warning is due. Speeds are in metres a second.

const LEAD_S = 10; // to the middle of a spot
const LEAST_LEAD_S = 5; // to its edge
const WORST_ACCURACY_M = 50;
const PARKED_BELOW = 2;
const FASTEST = 55;
const SPREAD = 0.12; // how far to the side "ahead" reaches, for each metre forwards: about 7°
const QUIET_S = 30; // after a warning, unless the next is more pressing
const SPEAKING_S = 6; // between two different rules
const PASSED_M = 150; // a pass is over this much further from a spot than where it warned
const COVERED_M = 30_000;
const METRES_A_DEGREE = 111_195;
const RADIANS = Math.PI / 180;

function offset(from, longitude, latitude) {
  const east = ((longitude - from.longitude + 540) % 360) - 180;
  return [east * METRES_A_DEGREE * Math.cos(from.latitude * RADIANS), (latitude - from.latitude) * METRES_A_DEGREE];
}

const isGood = (fix) => fix.coords.accuracy <= WORST_ACCURACY_M;
const urgency = (alert) => (alert.rule === null ? alert.level : 4);

class Approach {
  constructor(pack) {
    this.pack = pack;
    this.warned = new Map(); // each spot of this pass, and the distance at which the pass is over
    this.anchor = this.step = this.last = null;
    this.covered = true;
  }

  // The phone's own speed and heading where it gives them. Else they come from steps longer than the fix's error,
  // and count only when two in a row agree: one alone may be a parked phone's position jumping.
  motion({ coords, timestamp }) {
    let derived = null;
    const seconds = this.anchor ? (timestamp - this.anchor.timestamp) / 1000 : Infinity;
    if (seconds > 30 || seconds < 0) {
      [this.anchor, this.step] = [{ coords, timestamp }, null];
    } else if (seconds > 0) {
      const [east, north] = offset(this.anchor.coords, coords.longitude, coords.latitude);
      const metres = Math.hypot(east, north);
      if (metres > Math.max(8, coords.accuracy, this.anchor.coords.accuracy)) {
        const step = { speed: metres / seconds, heading: Math.atan2(east, north) };
        if (this.step && Math.cos(step.heading - this.step.heading) > 0.7) {
          derived = { speed: Math.min(step.speed, this.step.speed * 1.5), heading: step.heading };
        }
        [this.anchor, this.step] = [{ coords, timestamp }, step];
      }
    }
    const speed = Number.isFinite(coords.speed) && coords.speed >= 0 ? coords.speed : derived?.speed;
    const heading = Number.isFinite(coords.heading) && coords.heading >= 0 ? coords.heading * RADIANS : derived?.heading;
    return speed >= PARKED_BELOW && heading !== undefined ? { speed: Math.min(speed, FASTEST), heading } : null;
  }

  // The warning that is due at this fix, if any.
  next(fix, facts) {
    if (!isGood(fix)) return null;
    const motion = this.motion(fix);
    let due = null;
    let nearest = Infinity;
    for (const spot of this.pack.spots) {
      const [east, north] = offset(fix.coords, spot.at[0], spot.at[1]);
      const metres = Math.sqrt(east * east + north * north);
      nearest = Math.min(nearest, metres);
      if (metres > this.warned.get(spot)) this.warned.delete(spot);
      if (!motion || this.warned.has(spot)) continue;
      if (metres > Math.max(motion.speed * LEAD_S, spot.radius_m + motion.speed * LEAST_LEAD_S)) continue;
      const forwards = east * Math.sin(motion.heading) + north * Math.cos(motion.heading);
      const aside = Math.abs(east * Math.cos(motion.heading) - north * Math.sin(motion.heading));
      if (forwards < motion.speed || aside > spot.radius_m + SPREAD * forwards) continue;
      const alert = alertAt(this.pack, spot, facts);
      if (!alert || this.crowds(alert, fix.timestamp)) continue;
      if (!due || (urgency(alert) - urgency(due) || due.metres - metres) > 0) {
        due = { ...alert, spot, metres, seconds: metres / motion.speed };
      }
    }
    this.covered = nearest <= COVERED_M;
    if (due) {
      this.warned.set(due.spot, due.metres + PASSED_M);
      this.last = { alert: due, timestamp: fix.timestamp };
    }
    return due;
  }

  crowds(alert, timestamp) {
    if (!this.last || urgency(alert) > urgency(this.last.alert)) return false;
    const anotherRule = alert.rule !== null && alert.rule !== this.last.alert.rule;
    return Math.abs(timestamp - this.last.timestamp) < 1000 * (anotherRule ? SPEAKING_S : QUIET_S);
  }
}

