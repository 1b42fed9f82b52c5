import { historyWidget } from "./history.js";

export default historyWidget("datapoint");
