// Speech, and a beep where the phone has none.

class Voice {
  // It must be made during a tap, or phones keep it mute.
  constructor(onMute) {
    this.onMute = onMute;
    this.audio = globalThis.AudioContext && new AudioContext();
  }

  say(text, language, interrupts) {
    // A voice that lives on a server would tell it which warnings this driver gets, and so where they are.
    const all = globalThis.speechSynthesis?.getVoices() ?? [];
    const fitting = all.filter((voice) => voice.lang.toLowerCase().split(/[-_]/)[0] === language);
    const local = fitting.filter((voice) => voice.localService);
    if (!globalThis.speechSynthesis || (all.length && !local.length)) return this.beep();
    const utterance = new SpeechSynthesisUtterance(text);
    utterance.lang = language;
    const voice = local.find((one) => one.default) ?? local[0];
    if (voice) [utterance.voice, utterance.lang] = [voice, voice.lang];
    utterance.onstart = () => this.onMute(false);
    utterance.onerror = ({ error }) => ["interrupted", "canceled"].includes(error) || this.beep();
    if (interrupts) speechSynthesis.cancel();
    speechSynthesis.speak(utterance);
  }

  beep() {
    this.onMute(true);
    navigator.vibrate?.([200, 100, 200]);
    if (!this.audio) return;
    this.audio.resume();
    for (const delay of [0, 0.3]) {
      const tone = new OscillatorNode(this.audio, { frequency: 880 });
      tone.connect(this.audio.destination);
      tone.start(this.audio.currentTime + delay);
      tone.stop(this.audio.currentTime + delay + 0.18);
    }
  }
}

