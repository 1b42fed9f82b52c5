// Runs before a skill's script.
const refusing = (reason) =>
  function __sandbox() {
    throw new Error(reason);
  };

// With no way of turning text into code, the model's input stays data however carelessly a script is written.
const noCode = refusing("a skill's script cannot run text as code; use JSON.parse for data");
noCode.prototype = Function.prototype; // for instanceof
for (const kind of [function () {}, async function () {}, function* () {}, async function* () {}]) {
  Object.defineProperty(Object.getPrototypeOf(kind), "constructor", { value: noCode });
}
globalThis.eval = globalThis.Function = noCode;

// What it logs can quote the conversation, so that goes to the model and not into the driver's log.
globalThis.messageLog = globalThis.errorLog = console.log;

for (const verb of ["Set", "Reset", "Repeat", "Clear"]) {
  globalThis[`programTimer${verb}`] = refusing("timers belong to rules; set a variable that a rule follows");
}
