// Generated from the server's schema by `npm run types`.
export const FLAGS = {
  "result": {
    "help": "The tool returns this.",
    "takes": "value",
    "repeats": false,
    "fits": [
      "tool",
      "retrieval",
      "process",
      "http"
    ]
  },
  "error": {
    "help": "The tool raises this.",
    "takes": "text",
    "repeats": false,
    "fits": [
      "tool",
      "retrieval",
      "process",
      "http"
    ]
  },
  "args": {
    "help": "The tool really runs, with these arguments.",
    "takes": "json",
    "repeats": false,
    "fits": [
      "tool",
      "retrieval",
      "process"
    ]
  },
  "state": {
    "help": "At a state step: the program goes on with this value.",
    "takes": "json",
    "repeats": true,
    "fits": [
      "state"
    ]
  },
  "reply": {
    "help": "The model says this: text, or {\"tool_calls\": [...]}.",
    "takes": "json",
    "repeats": false,
    "fits": [
      "model"
    ]
  },
  "input": {
    "help": "Replace the latest user message, from here on.",
    "takes": "text",
    "repeats": false,
    "fits": [
      "model",
      "input"
    ]
  },
  "system": {
    "help": "The system prompt, from here on.",
    "takes": "text",
    "repeats": false,
    "fits": []
  },
  "describe": {
    "help": "A tool's description, from here on.",
    "takes": "text",
    "repeats": true,
    "fits": []
  },
  "set": {
    "help": "A field of the request, from here on.",
    "takes": "json",
    "repeats": true,
    "fits": []
  },
  "drop": {
    "help": "Take this passage out of the context, from here on.",
    "takes": "text",
    "repeats": true,
    "fits": []
  },
  "replace": {
    "help": "Replace a passage of the context, from here on.",
    "takes": "text",
    "repeats": true,
    "fits": []
  },
  "restore": {
    "help": "Put back the dropped message that has this text.",
    "takes": "text",
    "repeats": true,
    "fits": []
  },
  "model": {
    "help": "Another model, from here on.",
    "takes": "name",
    "repeats": false,
    "fits": []
  }
};
