// Playback and waveform rendering of one segment. Times are in seconds from the start of the recording.

import { sendRequest, showMessage } from "./saving.js";

const canvas = document.getElementById("wave");
const audioContext = new AudioContext();
let segment, audioBuffer, pendingLoad, playback;
let wordAnnotations = [];

export function loadSegment(nextSegment) {
  stopPlayback();
  [segment, audioBuffer] = [nextSegment, null];
  pendingLoad = sendRequest(`audio/${nextSegment.number}`)
    .then(async (response) => audioContext.decodeAudioData(await response.arrayBuffer()))
    .then((decodedBuffer) => {
      if (segment === nextSegment) audioBuffer = decodedBuffer;
      drawWaveform();
    })
    .catch((error) => showMessage(error.message, true));
}

export function stopPlayback() {
  const wasPlaying = Boolean(playback);
  playback?.source.stop();
  playback = null;
  return wasPlaying;
}

export async function playRange(start, end) {
  const requestedSegment = segment;
  if (!audioBuffer) await pendingLoad;
  if (!audioBuffer && requestedSegment === segment) loadSegment(segment), await pendingLoad;
  if (!audioBuffer || requestedSegment !== segment) return;
  stopPlayback();
  audioContext.resume();
  const source = new AudioBufferSourceNode(audioContext, { buffer: audioBuffer });
  source.connect(audioContext.destination);
  start = Math.max(start, segment.start);
  source.start(0, start - segment.start, Math.max(end - start, 0));
  playback = { source, timeOffset: audioContext.currentTime - start };
  source.onended = () => playback?.source === source && (playback = null);
  const animatePlayhead = () => (drawWaveform(), playback?.source === source && requestAnimationFrame(animatePlayhead));
  animatePlayhead();
}

export const getPointerTime = (event) =>
  segment.start + (event.offsetX / canvas.clientWidth) * (segment.end - segment.start);

export function setWordAnnotations(words) {
  wordAnnotations = words;
  drawWaveform();
}

function resolveColor(colorName) {
  canvas.style.color = `var(--${colorName})`;
  return getComputedStyle(canvas).color;
}

function drawWaveform() {
  if (!segment) return;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const canvasContext = canvas.getContext("2d");
  canvasContext.scale(devicePixelRatio, devicePixelRatio);
  canvasContext.font = "12px system-ui";
  canvasContext.textAlign = "center";
  const convertTimeToX = (time) => ((time - segment.start) / (segment.end - segment.start)) * width;
  const drawBand = (colorName, left, right) => {
    canvasContext.fillStyle = resolveColor(colorName);
    canvasContext.fillRect(left, 0, right - left, height);
  };
  for (const { start, end, label, highlightColor } of wordAnnotations) {
    if (highlightColor) drawBand(highlightColor, convertTimeToX(start), convertTimeToX(end));
    for (const boundary of [start, end]) drawBand("line", convertTimeToX(boundary), convertTimeToX(boundary) + 1);
    canvasContext.fillStyle = resolveColor("faint");
    if (canvasContext.measureText(label).width < convertTimeToX(end) - convertTimeToX(start)) {
      canvasContext.fillText(label, convertTimeToX((start + end) / 2), height - 6);
    }
  }
  if (audioBuffer) {
    const samples = audioBuffer.getChannelData(0);
    const samplesPerPixel = ((segment.end - segment.start) * audioBuffer.sampleRate) / width;
    const peaks = new Float32Array(width + 1);
    for (let index = 0; index < samples.length; index++) {
      const column = Math.floor(index / samplesPerPixel);
      peaks[column] = Math.max(peaks[column], Math.abs(samples[index]));
    }
    const centerY = (height - 16) / 2;
    const amplitudeScale = (centerY - 4) / Math.max(...peaks, 1e-4);
    canvasContext.fillStyle = resolveColor("accent");
    peaks.forEach((peak, column) =>
      canvasContext.fillRect(column, centerY - peak * amplitudeScale, 1, 2 * peak * amplitudeScale + 0.5),
    );
  }
  if (playback) {
    const playheadX = convertTimeToX(audioContext.currentTime - playback.timeOffset);
    drawBand("ink", playheadX, playheadX + 2);
  }
}

addEventListener("resize", drawWaveform);
