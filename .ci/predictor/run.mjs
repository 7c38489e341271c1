// Usage: node run.mjs MODULE.wasm MODEL TEXT
import { readFileSync } from "node:fs";

const [module, modelFile, text] = process.argv.slice(2);
// The module imports nothing from its host.
const { memory, buffer, run } = (await WebAssembly.instantiate(readFileSync(module))).instance.exports;
const bytes = (length) => {
  // Growing the memory replaces `memory.buffer`, so this call comes first.
  const start = buffer(length) >>> 0;
  return new Uint8Array(memory.buffer, start, length);
};

const model = readFileSync(modelFile);
const input = Buffer.concat([model, Buffer.from(text)]);
bytes(input.length).set(input);
console.log(new TextDecoder().decode(bytes(run(model.length))));
