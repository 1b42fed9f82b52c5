// The composer's files: those on their way, those that failed, and those that the driver holds.

import { h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Keyed, setText } from "../lib/keyed.js";
import { action, iconButton } from "../lib/ui.js";
import { isRunning } from "./conversation.js";

/** Returns the list, and the function that shows a draft in it. `onRemove` is told before a tag goes. */
export function tags(onRemove) {
  const node = h("ul", { class: "tags", "aria-label": "Attached files" });
  const list = new Keyed(node, ({ name, remove }) => {
    const detail = h("span", { class: "hint" });
    const bar = h("progress", { "aria-label": `Uploading ${name}` });
    const onclick = action(() => (onRemove(), remove()));
    const remover = iconButton(`Remove ${name}`, "close", { onclick });
    const words = h("span", { class: "words" }, h("bdi", { title: name }, name), detail);
    const tag = h("li", null, icon("file"), words, remover, bar);
    return {
      node: tag,
      update({ size, progress, error, isInUse }) {
        const isMoving = progress !== undefined && !error;
        const share = isMoving ? `${Math.floor(100 * progress)}% of ` : "";
        setText(detail, error ?? (isInUse ? "Sent" : share + bytes(size)));
        Object.assign(bar, { hidden: !isMoving, value: progress ?? 1 });
        remover.hidden = Boolean(isInUse);
        tag.className = error ? "failed" : isInUse ? "sent" : "";
        detail.role = error ? "alert" : null;
      },
    };
  });

  function show(draft) {
    const held = draft.uploads.map((upload) => ({
      ...upload,
      key: upload.id,
      isInUse: upload.submitted && isRunning(draft.state),
      remove: () => draft.detach(upload),
    }));
    // The feed may tell of an upload before its own request has ended.
    const hasArrived = ({ file, progress, error }) =>
      progress === 1 && !error && held.some(({ name, size }) => name === file.name && size === file.size);
    const moving = draft.transfers.filter((transfer) => !hasArrived(transfer)).map((transfer) => ({
      key: transfer,
      name: transfer.file.name,
      size: transfer.file.size,
      progress: transfer.progress,
      error: transfer.error,
      remove() {
        transfer.cancel();
        draft.dismiss(transfer);
      },
    }));
    list.show([...held, ...moving]);
    node.hidden = !node.firstChild;
  }

  return { node, show };
}
