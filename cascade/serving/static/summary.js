// Drift needs the model, so it comes after the rest of the summary.

import { $, call, say } from "./common.js";

try {
  $("#drift").innerHTML = await (await call("/review/drift")).text();
} catch (error) {
  say($("#drift p"), error.message, "bad");
}
