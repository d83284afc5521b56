// Runs JavaScript ports. It reads jobs as JSON on standard input, and prints each job's version and ids.
// The working directory has the ports in its node_modules.
const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");

const modules = `${process.cwd()}/node_modules`;
const port = createRequire(`${modules}/`);
const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const files = (folder) => [read(`${folder}/tokenizer.json`), read(`${folder}/tokenizer_config.json`)];

const ENCODERS = {
  "@huggingface/tokenizers": (folder) => {
    const tokenizer = new (port("@huggingface/tokenizers").Tokenizer)(...files(folder));
    return (text) => tokenizer.encode(text).ids;
  },
  "@xenova/transformers": async (folder) => {
    globalThis.self = globalThis;
    const { PreTrainedTokenizer } = await import(`${modules}/@xenova/transformers/dist/transformers.js`);
    const tokenizer = new PreTrainedTokenizer(...files(folder));
    return (text) => tokenizer.encode(text);
  },
  "bert-tokenizer": () => {
    const tokenizer = new (port("bert-tokenizer").BertTokenizer)();
    return (text) => [tokenizer.clsId, ...tokenizer.tokenize(text), tokenizer.sepId];
  },
  "gpt-3-encoder": () => port("gpt-3-encoder").encode,
  "gpt-tokenizer": () => port("gpt-tokenizer").encode,
  "js-tiktoken": () => {
    const encoding = port("js-tiktoken").getEncoding("gpt2");
    return (text) => encoding.encode(text, [], []);
  },
};

async function main() {
  const results = [];
  for (const { program, folder, texts } of read(0)) {
    const encode = await ENCODERS[program](folder);
    const attempt = (text) => {
      try {
        return encode(text);
      } catch {
        return null;
      }
    };
    results.push({ version: read(`${modules}/${program}/package.json`).version, ids: texts.map(attempt) });
  }
  console.log(JSON.stringify(results));
}

main();
