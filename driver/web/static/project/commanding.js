// What a control shows between a command and the datapoint's answer.

import { toast } from "../lib/ui.js";

const PATIENCE = 3000;

export function showRefusal(host, label, error) {
  toast(label ? `${label}: ${error.message}` : error.message, "bad");
  host.classList.add("refused");
  setTimeout(() => host.classList.remove("refused"), PATIENCE);
}

/**
 * `wanted` is the value on its way, which the control shows as pending. It is null again once the datapoint has
 * changed, the command is refused, or the device has had its time. Commands go one by one, and only the last waits.
 */
export class Commanding {
  wanted = null;
  #host; #context; #draw; #timer; #before;
  #isSending = false;

  constructor(host, context, draw) {
    this.#host = host;
    this.#context = context;
    this.#draw = draw;
  }

  async send(value, label) {
    this.#want(value);
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      for (let sent; sent !== this.wanted; ) {
        this.#before = this.#context.value();
        await this.#context.command((sent = this.wanted));
      }
      const isThere = this.#context.value() !== this.#before || this.#before === this.wanted;
      this.#timer = setTimeout(() => this.#want(null), isThere ? 0 : PATIENCE);
    } catch (error) {
      this.#want(null);
      showRefusal(this.#host, label, error);
    } finally {
      this.#isSending = false;
    }
  }

  /** For a widget's `update`. */
  follow() {
    if (this.wanted !== null && !this.#isSending && this.#context.value() !== this.#before) this.#want(null);
    else this.#draw();
  }

  #want(value) {
    clearTimeout(this.#timer);
    this.wanted = value;
    this.#host.classList.toggle("pending", value !== null);
    this.#draw();
  }
}
