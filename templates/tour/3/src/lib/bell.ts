const RING_SECONDS = 5;

/** A soft bell: three overtones that fade together. */
export function ringBell() {
  const audio = new AudioContext();
  for (const [pitch, volume] of [
    [396, 0.16],
    [794, 0.05],
    [1070, 0.02],
  ]) {
    const tone = new OscillatorNode(audio, { frequency: pitch });
    const fade = new GainNode(audio, { gain: 0 });
    fade.gain.linearRampToValueAtTime(volume, 0.02);
    fade.gain.exponentialRampToValueAtTime(0.0001, RING_SECONDS);
    tone.connect(fade).connect(audio.destination);
    tone.start();
  }
  setTimeout(() => audio.close(), RING_SECONDS * 1000);
}
