"""A published site on a loopback host, a weather service beside it, and Chromium as a phone that drives past."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.browser.driving import PATIENCE_S

METRES_A_DEGREE = 110_950  # of latitude, in Cyprus
# Notes what is spoken and asked for, and lets a test wait until the page has handled a fix. Fixes are a second apart.
_LISTENER = """
window.spoken = []; window.locks = 0; window.violations = []; window.fixes = 0; window.onHandled = () => {};
speechSynthesis.getVoices = () => [];
speechSynthesis.speak = (utterance) => spoken.push(utterance.text);
if (navigator.wakeLock)
    navigator.wakeLock.request = async () => (locks++, Object.assign(new EventTarget(), {release() {}}));
addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));
const watch = navigator.geolocation.watchPosition.bind(navigator.geolocation);
navigator.geolocation.watchPosition = (onFix, ...rest) => watch(({coords}) => {
    onFix({coords, timestamp: 1000 * fixes++}); window.handled = coords.latitude; onHandled(); }, ...rest);
"""
_HEARD = """latitude => new Promise(done => (window.onHandled = () => window.handled === latitude && done())())
    .then(() => spoken.splice(0).filter(text => text !== word("started")))"""


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.requests.append(f"{self.requestline}\n{self.headers}")
        if host.down:
            return None
        if not self.path.startswith("/forecast"):
            del self.headers["If-Modified-Since"]  # its resolution is a second, and a test publishes twice in one
            return super().do_GET()
        if host.weather == "hang":
            return host.closing.wait()
        self.send_response(500 if host.weather == "fail" else 200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        return self.wfile.write(b"<html>" if host.weather == "garble" else json.dumps(host.weather).encode())

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """Serves a folder, and `weather` at /forecast. While it is `down` it hangs up on everyone."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.weather, self.down, self.closing = [], report(61), False, threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def report(code, celsius=15, wind_kmh=10, fallen_mm=(0, 0, 0)):
    current = {"weather_code": code, "temperature_2m": celsius, "wind_speed_10m": wind_kmh}
    return {"current": current, "hourly": {"precipitation": fallen_mm}}


class Phone:
    """It keeps New York's time, so that only the pack can tell it the town's."""

    def __init__(self, browser, instant, *, allowed=True, locale="en-GB", size=(390, 760)):
        self.context = browser.new_context(
            viewport={"width": size[0], "height": size[1]},
            is_mobile=True,
            has_touch=True,
            locale=locale,
            timezone_id="America/New_York",
            permissions=["geolocation"] if allowed else [],
        )
        self.context.set_default_timeout(PATIENCE_S * 1000)
        self.context.add_init_script(_LISTENER)
        self.context.clock.set_fixed_time(instant)
        self.requests, self.errors, self.page = [], [], self.context.new_page()
        self.context.on("request", lambda request: self.requests.append(request))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self._devtools = self.context.new_cdp_session(self.page)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert self.errors == []

    def start(self, url, **answers):
        self._devtools.send("Emulation.setGeolocationOverride", {})  # no position yet
        self.page.goto(url)
        for question, answer in answers.items():
            self.page.select_option(f"#{question}", answer)
        self.page.tap("#start")

    def drive(self, longitude, latitude, metres, **motion):
        """Through these distances north of a place. Returns each warning, with the distance at which it came."""
        heard, motion = [], {"accuracy": 8, "speed": 14, "heading": 0} | motion
        for north in metres:
            position = {"longitude": longitude, "latitude": latitude + north / METRES_A_DEGREE}
            given = {name: value for name, value in motion.items() if value is not None}
            self._devtools.send("Emulation.setGeolocationOverride", position | given)
            heard += [(north, text) for text in self.page.evaluate(_HEARD, position["latitude"])]
        return heard
