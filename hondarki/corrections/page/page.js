// The segment list, word editor and keyboard shortcuts. User text is inserted only as text nodes, never as HTML.

import { saveSegment, sendRequest, showMessage, waitUntilSaved } from "./saving.js";
import * as audioPlayer from "./sound.js";

const SPELLING_FIELDS = ["dialect", "standard"];
const WORD_PADDING_SECONDS = 0.03;
const getElement = (id) => document.getElementById(id);
const {
  name: storeName,
  doubtful: confidenceThreshold,
  segments: segmentsByTime,
} = await (await sendRequest("segments")).json();
const rowsBySegment = new Map();
const undoStack = [];
let sortedSegments, currentSegment;
let currentWordIndex = 0;
let currentField = "dialect";
let isSortedByConfidence = true;
let pendingNormalization = null;

function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

const formatTime = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const computeMean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const computeConfidence = (segment) => computeMean(segment.words.map((word) => word.confidence));
const isChanged = (word) => word.standard !== word.original[0] || word.dialect !== word.original[1];
const isLowConfidence = (segment, word) =>
  word.confidence < confidenceThreshold && !isChanged(word) && segment.status !== "checked";

function renderSegmentRow(segment) {
  const createWordNodes = (field) =>
    segment.words.flatMap((word) => [
      createElement("span", { className: isLowConfidence(segment, word) ? "doubtful" : "" }, word[field]),
      " ",
    ]);
  const statusLabel = segment.status === "new" ? `${Math.round(100 * computeConfidence(segment))}%` : segment.status;
  rowsBySegment.get(segment).className = `row ${segment.status}`;
  rowsBySegment.get(segment).replaceChildren(
    createElement("span", {}, `${segment.utterance} ${formatTime(segment.start)}`),
    ...SPELLING_FIELDS.map((field) => createElement("span", {}, ...createWordNodes(field))),
    createElement("span", {}, statusLabel),
  );
}

function renderSegmentList() {
  sortedSegments = isSortedByConfidence
    ? segmentsByTime.toSorted((left, right) => computeConfidence(left) - computeConfidence(right))
    : segmentsByTime;
  getElement("order").textContent = isSortedByConfidence ? "Least confident first" : "In order of time";
  for (const segment of sortedSegments) getElement("segments").append(rowsBySegment.get(segment));
}

function renderWords() {
  getElement("words").replaceChildren(
    ...currentSegment.words.map((word, wordIndex) => {
      const buttons = SPELLING_FIELDS.map((field) =>
        createElement(
          "button",
          {
            className: field,
            tabIndex: -1,
            onclick: () => (selectWord(wordIndex, field), playWord()),
            ondblclick: editWord,
          },
          word[field],
        ),
      );
      const stateClass = isChanged(word) ? "changed" : isLowConfidence(currentSegment, word) ? "doubtful" : "";
      const title = `Confidence ${Math.round(100 * word.confidence)}%`;
      return createElement("div", { className: `word ${stateClass}`, title }, ...buttons);
    }),
  );
  const reviewedCount = segmentsByTime.filter((segment) => segment.status !== "new").length;
  getElement("progress").textContent = `${reviewedCount} of ${segmentsByTime.length} segments reviewed`;
  selectWord(currentWordIndex, currentField);
}

const getCurrentButton = () =>
  getElement("words").children[currentWordIndex].children[SPELLING_FIELDS.indexOf(currentField)];

function getAlternatives() {
  const word = currentSegment.words[currentWordIndex];
  return [...word.alternatives, word.original].filter(
    ([standard, dialect]) => standard !== word.standard || dialect !== word.dialect,
  );
}

function selectWord(wordIndex, field) {
  currentWordIndex = Math.max(0, Math.min(wordIndex, currentSegment.words.length - 1));
  currentField = field;
  for (const button of getElement("words").querySelectorAll(".current")) {
    button.classList.remove("current");
    button.tabIndex = -1;
  }
  getCurrentButton().classList.add("current");
  getCurrentButton().tabIndex = 0;
  getCurrentButton().focus();
  const buttons = getAlternatives().map(([standard, dialect], alternativeIndex) =>
    createElement(
      "button",
      { lang: "eu", onclick: () => applyAlternative(alternativeIndex) },
      createElement("kbd", {}, alternativeIndex + 1),
      ` ${dialect}${standard === dialect ? "" : ` (${standard})`}`,
    ),
  );
  getElement("alternatives").replaceChildren(
    createElement("span", {}, buttons.length ? "Alternatives" : "No alternatives"),
    ...buttons,
  );
  audioPlayer.setWordAnnotations(
    currentSegment.words.map((word, index) => ({
      ...word,
      label: word.dialect,
      highlightColor: index === currentWordIndex ? "chosen" : isLowConfidence(currentSegment, word) && "doubt",
    })),
  );
}

function openSegment(segment) {
  rowsBySegment.get(currentSegment)?.setAttribute("aria-current", "false");
  currentSegment = segment;
  rowsBySegment.get(segment).setAttribute("aria-current", "true");
  rowsBySegment.get(segment).scrollIntoView({ block: "nearest" });
  const speakerLabels = segment.speaker === segment.utterance ? [] : [segment.speaker];
  const timeRange = `${formatTime(segment.start)} to ${formatTime(segment.end)}`;
  getElement("place").textContent = [segment.utterance, ...speakerLabels, timeRange].join(" · ");
  currentWordIndex = segment.words.findIndex((word) => isLowConfidence(segment, word));
  audioPlayer.loadSegment(segment);
  renderWords();
}

const playSegment = () => audioPlayer.playRange(currentSegment.start, currentSegment.end);

function playWord() {
  const { start, end } = currentSegment.words[currentWordIndex];
  // An unaligned word has zero duration, so play its context.
  const paddingSeconds = end > start ? WORD_PADDING_SECONDS : 0.5;
  audioPlayer.playRange(start - paddingSeconds, end + paddingSeconds);
}

function navigateSegments(offset) {
  const targetSegment = sortedSegments[sortedSegments.indexOf(currentSegment) + offset];
  if (targetSegment) openSegment(targetSegment), playSegment();
}

function commitSegment(segment) {
  saveSegment(segment);
  renderSegmentRow(segment);
  if (segment === currentSegment && !document.querySelector("input")) renderWords();
}

function updateSegment(status, wordChanges = {}) {
  undoStack.push([currentSegment, currentSegment.status, currentSegment.words.map((word) => ({ ...word }))]);
  Object.assign(currentSegment.words[currentWordIndex], wordChanges);
  currentSegment.status = status;
  commitSegment(currentSegment);
}

function applyAlternative(alternativeIndex) {
  const [standard, dialect] = getAlternatives()[alternativeIndex] ?? [];
  if (standard !== undefined) updateSegment("edited", { standard, dialect });
}

// Also update the other spelling field unless the user has typed it: an inconsistent pair is bad training data.
function applyTypedText(text) {
  const segment = currentSegment;
  const word = segment.words[currentWordIndex];
  const shouldSyncOtherField = !word.typedFields?.includes(SPELLING_FIELDS.find((field) => field !== currentField));
  const wordChanges = { [currentField]: text, typedFields: [...(word.typedFields ?? []), currentField] };
  const previousStandard = word.standard;
  const shouldCopyText = shouldSyncOtherField && (currentField === "standard" || !text);
  updateSegment("edited", shouldCopyText ? { dialect: text, standard: text, ...wordChanges } : wordChanges);
  if (shouldSyncOtherField && currentField === "dialect" && text) {
    pendingNormalization = sendRequest("standard", { standard: previousStandard, dialect: text })
      .then((response) => response.json(), () => ({ standard: previousStandard || text }))
      .then(({ standard }) => {
        if (word.dialect !== text || word.typedFields.includes("standard") || word.standard === standard) return;
        word.standard = standard;
        commitSegment(segment);
      });
  }
}

function editWord() {
  const button = getCurrentButton();
  const previousText = currentSegment.words[currentWordIndex][currentField];
  const input = createElement("input", {
    className: currentField,
    value: previousText,
    maxLength: 2000,
    spellcheck: false,
    ariaLabel: currentField,
  });
  const closeEditor = (shouldSave) => {
    input.onblur = null;
    button.textContent = shouldSave ? input.value : previousText;
    input.replaceWith(button);
    const text = input.value.trim().replace(/\s+/g, " ");
    shouldSave && text !== previousText ? applyTypedText(text) : renderWords();
  };
  input.onblur = () => document.hasFocus() && closeEditor(true);
  input.onkeydown = (event) => {
    event.stopPropagation();
    if (event.isComposing || !["Enter", "Escape", "Tab"].includes(event.key)) return;
    event.preventDefault();
    closeEditor(event.key !== "Escape");
    if (event.key === "Tab") selectWord(currentWordIndex + (event.shiftKey ? -1 : 1), currentField), editWord();
  };
  button.replaceWith(input);
  input.focus();
  input.select();
}

function selectNextLowConfidenceWord() {
  const startIndex = sortedSegments.indexOf(currentSegment);
  for (const segment of [...sortedSegments.slice(startIndex), ...sortedSegments.slice(0, startIndex)]) {
    const wordIndex = segment.words.findIndex(
      (word, index) => isLowConfidence(segment, word) && (segment !== currentSegment || index > currentWordIndex),
    );
    if (wordIndex < 0 || segment.status === "rejected") continue;
    if (segment !== currentSegment) openSegment(segment);
    selectWord(wordIndex, currentField);
    return playWord();
  }
  showMessage("No other doubtful word");
}

function undoEdit() {
  if (!undoStack.length) return showMessage("Nothing to undo");
  const [segment, status, words] = undoStack.pop();
  Object.assign(segment, { status, words });
  if (segment !== currentSegment) openSegment(segment);
  commitSegment(segment);
}

async function exportCorpus() {
  await pendingNormalization;
  await waitUntilSaved();
  try {
    const { count, path } = await (await sendRequest("export", {})).json();
    showMessage(`Exported ${count} segment${count === 1 ? "" : "s"} to ${path}`);
  } catch (error) {
    showMessage(error.message, true);
  }
}

const KEY_BINDINGS = {
  ArrowLeft: () => selectWord(currentWordIndex - 1, currentField),
  ArrowRight: () => selectWord(currentWordIndex + 1, currentField),
  ArrowUp: () => selectWord(currentWordIndex, "dialect"),
  ArrowDown: () => selectWord(currentWordIndex, "standard"),
  " ": () => audioPlayer.stopPlayback() || playSegment(),
  w: playWord,
  Enter: editWord,
  d: selectNextLowConfidenceWord,
  j: () => navigateSegments(1),
  k: () => navigateSegments(-1),
  a: () => (updateSegment("checked"), navigateSegments(1)),
  x: () => (updateSegment("rejected"), navigateSegments(1)),
  u: undoEdit,
  o: () => ((isSortedByConfidence = !isSortedByConfidence), renderSegmentList(), openSegment(currentSegment)),
  e: exportCorpus,
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((digit) => [digit, () => applyAlternative(digit - 1)])),
};

addEventListener("keydown", (event) => {
  const action = KEY_BINDINGS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const isButtonActivation = [" ", "Enter"].includes(event.key) && event.target.matches("button:not(.word > *)");
  if (!action || isButtonActivation || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
for (const button of document.querySelectorAll("[data-key]")) {
  button.onclick = () => (getCurrentButton().focus(), KEY_BINDINGS[button.dataset.key]());
}
getElement("wave").onclick = (event) => {
  const time = audioPlayer.getPointerTime(event);
  const wordIndex = currentSegment.words.findIndex((word) => word.start <= time && time < word.end);
  wordIndex < 0 ? audioPlayer.playRange(time, currentSegment.end) : (selectWord(wordIndex, currentField), playWord());
};

getElement("name").textContent = storeName;
document.title = `${storeName} · Hondarki review`;
for (const segment of segmentsByTime) {
  rowsBySegment.set(segment, createElement("div", { onclick: () => (openSegment(segment), playSegment()) }));
  renderSegmentRow(segment);
}
renderSegmentList();
openSegment(sortedSegments.find((segment) => segment.status === "new") ?? sortedSegments[0]);
