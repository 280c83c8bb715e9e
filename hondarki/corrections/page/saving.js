// Server requests. An edit that fails to save stays queued and is retried until it succeeds.

const RETRY_MILLISECONDS = 1500;
const editorId = crypto.randomUUID();
const unsavedSegments = new Set();
let pendingSave = null;

export function showMessage(text, isError = false) {
  const messageElement = document.getElementById("message");
  messageElement.textContent = text.charAt(0).toUpperCase() + text.slice(1);
  messageElement.classList.toggle("problem", isError);
}

export async function sendRequest(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("the server does not answer. Run `hondarki review` again.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(error);
}

async function flushUnsavedSegments() {
  while (unsavedSegments.size) {
    let lastError = null;
    for (const segment of [...unsavedSegments]) {
      unsavedSegments.delete(segment);
      const words = segment.words.map(({ standard, dialect }) => ({ standard, dialect }));
      try {
        const edit = { revision: segment.revision, status: segment.status, words, editor: editorId };
        segment.revision = (await (await sendRequest(`segments/${segment.number}`, edit)).json()).revision;
      } catch (error) {
        unsavedSegments.add(segment);
        lastError = error;
      }
    }
    if (lastError) {
      showMessage(`Not saved yet: ${lastError.message}`, true);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
  pendingSave = null;
  showMessage("Saved");
}

export function saveSegment(segment) {
  unsavedSegments.add(segment);
  if (!pendingSave) {
    showMessage("Saving…");
    pendingSave = flushUnsavedSegments();
  }
}

export const waitUntilSaved = () => pendingSave;

addEventListener("beforeunload", (event) => {
  if (pendingSave || document.querySelector("input")) event.preventDefault();
});
