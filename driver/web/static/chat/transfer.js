// One file on its way to the driver. Only XMLHttpRequest tells of an upload's progress.

import { api, base, outcome, unreachable } from "../lib/api.js";
import { pathOf } from "./conversation.js";

export class Transfer {
  progress = 0;
  error = null;
  isCancelled = false;
  #request = new XMLHttpRequest();

  constructor(file, onProgress) {
    this.file = file;
    this.#request.upload.onprogress = ({ loaded, total }) => {
      this.progress = total ? loaded / total : 1;
      onProgress();
    };
  }

  /** Returns the upload, or nothing if it failed or was cancelled. `conversation` is the promise of an id. */
  async run(conversation) {
    try {
      const id = await conversation;
      if (this.isCancelled) return;
      const upload = await this.#post(`${pathOf(id, "uploads")}?name=${encodeURIComponent(this.file.name)}`);
      if (!this.isCancelled) return upload;
      await api.delete(pathOf(id, "uploads", upload.id));
    } catch (error) {
      if (!this.isCancelled) this.error = error.message;
    }
  }

  /** Once all of it has left, it is too late to abort, and `run` deletes it instead. */
  cancel() {
    this.isCancelled = true;
    if (this.progress < 1) this.#request.abort();
  }

  async #post(path) {
    const request = this.#request;
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.open("POST", base + path);
      request.setRequestHeader("content-type", this.file.type || "application/octet-stream");
      request.send(this.file);
    });
    if (!request.status) throw unreachable();
    return outcome(path, request.status, request.getResponseHeader("content-type"), request.responseText);
  }
}
