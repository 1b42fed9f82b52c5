// What the chat says to each role, and plain words for the tools.

import { role } from "../lib/api.js";

export const WORDS = {
  manager: {
    greeting: "What would you like to know?",
    introduction: "Ask about this installation: its devices, history, cameras, logs and rules.",
    placeholder: "Ask about this installation",
    suggestions: [
      ["pulse", "Is anything offline or in error right now?"],
      ["clock", "What changed in the last hour?"],
      ["list", "Check the EVENTS rules for mistakes"],
      ["download", "Make a CSV file of all the devices and their states"],
    ],
    noFiles: "To attach files, choose a model that can use tools, in a profile with the Session Files bundle.",
  },
  client: {
    greeting: "Hello! How can I help?",
    introduction: "Ask about the building in your own words.",
    placeholder: "Ask a question",
    suggestions: [
      ["eye", "Are any lights still on?"],
      ["chart", "How warm is it inside?"],
      ["lock", "Are the doors and windows closed?"],
      ["chat", "What can you help me with?"],
    ],
    noFiles: "This model cannot read files.",
  },
}[role];

// The first that matches a tool's name gives what is said while it runs, and afterwards.
const ACTIVITIES = [
  [/^io_set/, "Sending a command", "Sent a command"],
  [/_set$/, "Changing a value", "Changed a value"],
  [/^status_/, "Checking the system", "Checked the system"],
  [/^(devices|catalog)_/, "Looking up devices", "Looked up devices"],
  [/^(io|vars|ui|state|datasource)_/, "Reading current values", "Read current values"],
  [/^(timeline|datalogger)_/, "Looking through the history", "Looked through the history"],
  [/^log_/, "Reading the log", "Read the log"],
  [/^camera_/, "Checking the cameras", "Checked the cameras"],
  [/^image_/, "Looking at a picture", "Looked at a picture"],
  [/^config_/, "Reading the configuration", "Read the configuration"],
  [/^sessions_/, "Checking the sessions", "Checked the sessions"],
  [/^code_run/, "Running a script", "Ran a script"],
  [/^(events_|source_check)/, "Checking the rules", "Checked the rules"],
  [/^project_apply_edits/, "Editing the project", "Edited the project"],
  [/^project_capture/, "Taking a picture of the page", "Took a picture of the page"],
  [/^pe_open/, "Opening the project", "Opened the project"],
  [/^pe_close/, "Closing the project", "Closed the project"],
  [/_apply_edits$/, "Making edits", "Made edits"],
  [/^ce_open/, "Opening a file", "Opened a file"],
  [/^ce_close/, "Closing a file", "Closed a file"],
  [/^ce_search/, "Searching the code", "Searched the code"],
  [/^(source|ce)_/, "Reading the code", "Read the code"],
  [/^file_/, "Looking through files", "Looked through files"],
  [/^(docs|handbook|object|code|icons|java)_/, "Consulting the documentation", "Consulted the documentation"],
  [/^(project|pe)_/, "Looking at the project", "Looked at the project"],
  [/^artifact_/, "Creating a file", "Created a file"],
  [/^attachment_/, "Reading your files", "Read your files"],
  [/^client_get_(table|datasource)/, "Reading the table on your page", "Read the table on your page"],
  [/^client_get_datalogger/, "Reading the chart on your page", "Read the chart on your page"],
  [/^client_/, "Looking at your page", "Looked at your page"],
  [/^skill_/, "Using a skill", "Used a skill"],
  [/^tool_result_/, "Rereading a result", "Reread a result"],
  [/^/, "Using a tool", "Used a tool"],
];

/** Only a step that succeeded is told in the past tense. */
export function activity({ tool, status }) {
  const [, doing, done] = ACTIVITIES.find(([pattern]) => pattern.test(tool.replace(/^hsyco_/, "")));
  return status === "done" ? done : doing;
}
