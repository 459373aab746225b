// The two screens: the driver's answers, and then the drive. Every text is set as text, never as markup.

const GPS_PATIENCE_MS = 15_000;
const RED_LIGHT_MS = 90_000; // some phones report nothing while they stand still
const CARD_S = [8, 20];
const QUESTIONS = ["language", "age", "sex", "visitor", "weather"];

const element = (id) => document.getElementById(id);
const pack = JSON.parse(element("pack").textContent);
const device = deviceFor(pack);
const weather = pack.weather && new Weather(pack.weather);
const answer = (id) => element(id).value;
const word = (key, filling = "") => pack.words[answer("language")][key].replace("{}", () => filling);
let drive = null;
let voice = null;
let outdated = false;

function weatherNow() {
  if (answer("weather") === "automatic") return weather.at(device.now());
  return answer("weather") === "off" ? undefined : answer("weather");
}

function factsNow() {
  const driver = { age: answer("age"), sex: answer("sex"), visitor: answer("visitor"), weather: weatherNow() };
  return factsOf(pack, device.now(), driver);
}

function showLight() {
  document.documentElement.classList.toggle("night", factsNow().light !== "daylight");
}

function showWeather() {
  element("conditions").textContent = word(weatherNow() ? `weather_${weatherNow()}` : "no_weather");
}

function translate() {
  const language = (document.documentElement.lang = answer("language"));
  for (const node of document.querySelectorAll("[data-text]")) node.textContent = word(node.dataset.text);
  const made = new Date(pack.made).toLocaleDateString(language, { dateStyle: "long", timeZone: "UTC" });
  element("made").textContent = word("made", made);
  if (pack.weather) showCredit(new URL(pack.weather.url));
}

// Open-Meteo's licence asks for a link beside wherever its data is shown.
function showCredit(service) {
  const isOpenMeteo = /(^|\.)open-meteo\.com$/.test(service.hostname);
  const [name, href] = isOpenMeteo ? ["Open-Meteo.com", "https://open-meteo.com/"] : [service.hostname, service.origin];
  for (const link of document.querySelectorAll(".credit")) {
    Object.assign(link, { href, hidden: false, textContent: word("credit", name) });
  }
}

function showProblem(key) {
  Object.assign(element("problem"), { hidden: false, textContent: word(key) }).dataset.text = key;
  element("problem").scrollIntoView({ block: "nearest" });
  voice.say(word(key), answer("language"), true);
}

// Each change is spoken, since the driver is not looking. Only the first good fix needs no words.
function setState(state) {
  if (state === drive.state) return;
  const silent = state === "searching" || (drive.state === "searching" && state === "watching");
  drive.state = element("status").dataset.state = state;
  element("state").textContent = word(state);
  if (!silent) voice.say(word(state), answer("language"), false);
}

function showCard(shown) {
  element("card").hidden = !shown;
  element("status").hidden = shown;
}

// It is said last, so that the advice never waits for a long name.
function place({ roads = [] }) {
  return roads.length > 0 && word(roads.length > 1 ? "at_junction" : "on_road", roads.join(` ${word("and")} `));
}

function warn(warning) {
  const { advice, reason } = warning.say[answer("language")];
  const draft = Boolean(pack.rules[warning.rule]?.draft);
  const parts = [draft && `${word("draft")}.`, word("ahead"), advice, reason, place(warning.spot)];
  voice.say(parts.filter(Boolean).join(" "), answer("language"), true);
  element("advice").textContent = advice;
  element("advice").classList.toggle("long", advice.length > 50);
  element("reason").textContent = reason;
  element("draft").hidden = !draft;
  element("card").classList.toggle("high", urgency(warning) > 2);
  drive.cardUntil = device.now() + 1000 * Math.min(Math.max(warning.seconds + 2, CARD_S[0]), CARD_S[1]);
  showCard(true);
}

function onFix(fix) {
  if (!drive || !isGood(fix) || drive.state === "hidden") return;
  const standing = Number.isFinite(fix.coords.speed) && fix.coords.speed < PARKED_BELOW;
  drive.lostAt = device.now() + (standing ? RED_LIGHT_MS : GPS_PATIENCE_MS);
  const warning = drive.approach.next(fix, factsNow());
  setState(drive.approach.covered ? "watching" : "outside");
  if (warning) warn(warning);
  else if (device.now() > drive.cardUntil) showCard(false);
}

// Other errors pass, as under a bridge. If fixes do not come back, tick() says so.
function onGpsError(error) {
  if (!drive || error.code !== error.PERMISSION_DENIED) return;
  stop();
  showProblem("refused");
}

function tick() {
  showLight();
  if (!drive) return;
  const now = device.now();
  if (drive.state !== "hidden" && now > drive.lostAt) setState("lost");
  if (now > drive.cardUntil || drive.state === "lost") showCard(false);
  if (answer("weather") === "automatic") weather.refresh(now).then(showWeather);
  showWeather();
}

async function keepAwake() {
  const own = drive;
  try {
    own.lock = await device.keepAwake();
    if (own !== drive) return own.lock?.release();
    element("may_sleep").hidden = true;
    own.lock?.addEventListener("release", () => (element("may_sleep").hidden = own !== drive));
  } catch {
    element("may_sleep").hidden = false;
  }
}

function start() {
  voice ??= new Voice((mute) => (element("no_voice").hidden = !mute));
  if (!device.gps) return showProblem("insecure");
  drive = { approach: new Approach(pack), lostAt: device.now() + GPS_PATIENCE_MS, cardUntil: 0 };
  element("problem").hidden = element("setup").hidden = true;
  element("driving").hidden = false;
  voice.say(word("started"), answer("language"), true);
  setState("searching");
  drive.watch = device.gps.watchPosition(onFix, onGpsError, { enableHighAccuracy: true, maximumAge: 0 });
  keepAwake();
  tick();
}

function stop() {
  device.gps.clearWatch(drive.watch);
  drive.lock?.release();
  drive = null;
  element("driving").hidden = true;
  element("setup").hidden = false;
}

function onVisibility() {
  if (!drive) return;
  if (document.hidden) return setState("hidden");
  drive.lostAt = device.now() + GPS_PATIENCE_MS;
  element("state").textContent = word("searching");
  drive.state = element("status").dataset.state = "resuming";
  keepAwake();
}

function setUp() {
  for (const [code, words] of Object.entries(pack.words)) element("language").add(new Option(words.language, code));
  const ways = [...(weather ? ["automatic"] : []), "off"];
  for (const choice of [...ways, ...pack.weather_kinds]) {
    const option = new Option("", choice);
    option.dataset.text = ways.includes(choice) ? choice : `weather_${choice}`;
    element("weather").add(option);
  }
  const spoken = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code in pack.words);
  const recalled = { language: spoken, ...device.recall() };
  for (const id of QUESTIONS) {
    if ([...element(id).options].some((option) => option.value === recalled[id])) element(id).value = recalled[id];
    element(id).addEventListener("change", () => {
      const answers = Object.fromEntries(QUESTIONS.map((question) => [question, answer(question)]));
      // Today's rain must not be remembered tomorrow, but a wish to make no request must be.
      device.remember({ ...answers, weather: ways.includes(answers.weather) ? answers.weather : device.recall().weather });
      translate();
    });
  }
  element("synthetic").hidden = !pack.synthetic;
  element("layer-credit").textContent = pack.layer_credit ?? "";
  element("old").hidden = device.now() - Date.parse(pack.made) < 366 * DAY_MS;
  element("start").addEventListener("click", start);
  element("stop").addEventListener("click", () => {
    stop();
    if (outdated) location.reload();
  });
  document.addEventListener("visibilitychange", onVisibility);
  translate();
  showLight();
  setInterval(tick, 1000);
  // A new version waits for the end of the drive, since a reload would stop the warnings.
  device.keepOffline(
    () => (element("offline").hidden = false),
    () => (drive ? (outdated = true) : location.reload()),
  );
}

setUp();
