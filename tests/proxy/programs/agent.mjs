import { randomUUID } from "node:crypto";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { ask } from "./chat.cjs";

const start = performance.now();
const drawn = [new Date().toISOString(), Date.now(), Math.random(), randomUUID()];
const why = await ask(`${drawn} ${crypto.randomUUID()} ${process.env.OPENAI_BASE_URL}`);
const refund = await fetch(`${process.env.PROVIDER}/moved`, { method: "POST", body: why });
console.log(refund.url, await refund.text(), performance.now() - start);
const mail = request(`${process.env.PROVIDER}/mail`, { method: "POST" }).end(why);
console.log(await text(await new Promise((resolve) => mail.on("response", resolve))));
await fetch(process.env.CLOSED).catch((error) => console.log(error.cause.code));
console.log(new Date() instanceof Date, new Date(0).constructor === Date);
