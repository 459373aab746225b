// The phone itself: its clock, GPS, storage, screen and offline copy. replay.js stands in for this on the dashboard.

function deviceFor() {
  const key = "blackspot-driver";
  return {
    now: () => Date.now(),
    gps: isSecureContext ? navigator.geolocation : undefined,
    keepAwake: () => navigator.wakeLock.request("screen"),

    // Private browsing may refuse storage; the answers then last for this visit.
    recall() {
      try {
        return JSON.parse(localStorage.getItem(key)) ?? {};
      } catch {
        return {};
      }
    },
    remember(answers) {
      try {
        localStorage.setItem(key, JSON.stringify(answers));
      } catch {}
    },

    async keepOffline(onReady, onNewVersion) {
      const workers = navigator.serviceWorker;
      if (!workers) return;
      let controlled = Boolean(workers.controller);
      workers.addEventListener("controllerchange", () => {
        if (controlled) onNewVersion();
        controlled = true;
      });
      workers.ready.then(onReady);
      // Offline these fail, and the copy that the phone holds goes on working.
      const registration = await workers.register("warnings-worker.js", { updateViaCache: "none" }).catch(() => null);
      const check = () => registration?.update().catch(() => null);
      // A phone says that it is online before its connection works, so one try would often be lost.
      addEventListener("online", () => [0, 3000, 15_000, 60_000].forEach((ms) => setTimeout(check, ms)));
      document.addEventListener("visibilitychange", check);
      setInterval(check, 3_600_000);
    },
  };
}

