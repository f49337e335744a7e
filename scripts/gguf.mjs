// Repacks a small Llama-shaped model from Hugging Face's files into llama.cpp's. Its own converter needs PyTorch.
import assert from "node:assert";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ALIGNMENT = 32;
const [F32, BF16] = [0, 30];
const NAMES = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  q_proj: "attn_q",
  k_proj: "attn_k",
  v_proj: "attn_v",
  o_proj: "attn_output",
  gate_proj: "ffn_gate",
  up_proj: "ffn_up",
  down_proj: "ffn_down",
};

const bytesOf = (Type) => (value) => Buffer.from(Type.of(value).buffer);
const [u32, f32] = [bytesOf(Uint32Array), bytesOf(Float32Array)];
const u64 = (value) => bytesOf(BigUint64Array)(BigInt(value));
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);
const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);

// Each value follows the number of its type.
const count = (value) => [u32(4), u32(value)];
const real = (value) => [u32(6), f32(value)];
const string = (value) => [u32(8), text(value)];
const list = (type, items) => [u32(9), u32(type), u64(items.length), Buffer.concat(items)];

export function writeGguf(folder, file, contextLength) {
  const read = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const [config, { model, added_tokens }] = [read("config.json"), read("tokenizer.json")];
  const tokens = Object.keys(model.vocab).sort((a, b) => model.vocab[a] - model.vocab[b]);
  const special = new Set(added_tokens.map(({ id }) => id));
  const metadata = Object.entries({
    "general.architecture": string("llama"),
    "llama.block_count": count(config.num_hidden_layers),
    "llama.context_length": count(contextLength),
    "llama.embedding_length": count(config.hidden_size),
    "llama.feed_forward_length": count(config.intermediate_size),
    "llama.attention.head_count": count(config.num_attention_heads),
    "llama.attention.head_count_kv": count(config.num_key_value_heads),
    "llama.attention.layer_norm_rms_epsilon": real(config.rms_norm_eps),
    "llama.rope.freq_base": real(config.rope_theta),
    "tokenizer.ggml.model": string("gpt2"),
    "tokenizer.ggml.pre": string("smollm"),
    "tokenizer.ggml.tokens": list(8, tokens.map(text)),
    "tokenizer.ggml.token_type": list(
      5,
      tokens.map((_, id) => u32(special.has(id) ? 3 : 1)),
    ),
    "tokenizer.ggml.merges": list(
      8,
      model.merges.map((merge) => text([merge].flat().join(" "))),
    ),
    "tokenizer.ggml.bos_token_id": count(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": count(config.eos_token_id),
    "tokenizer.chat_template": string(read("tokenizer_config.json").chat_template),
  });

  const tensors = tensorsIn(join(folder, "model.safetensors"), config.hidden_size / config.num_attention_heads);
  const header = [Buffer.from("GGUF"), u32(3), u64(tensors.length), u64(metadata.length)];
  for (const [key, value] of metadata) header.push(text(key), ...value);
  let offset = 0;
  for (const { name, shape, type, data } of tensors) {
    header.push(text(name), u32(shape.length), ...shape.toReversed().map(u64), u32(type), u64(offset));
    offset += data.length;
  }
  writeFileSync(file, Buffer.concat([padded(Buffer.concat(header)), ...tensors.map(({ data }) => data)]));
}

function tensorsIn(file, headSize) {
  const bytes = readFileSync(file);
  const start = 8 + Number(bytes.readBigUInt64LE());
  const { __metadata__, ...index } = JSON.parse(bytes.subarray(8, start));
  return Object.entries(index).map(([key, { dtype, shape, data_offsets }]) => {
    assert.equal(dtype, "BF16");
    const [, layer, part] = /(?:layers\.(\d+)\..*?)?(\w+)\.weight$/.exec(key);
    const name = `${layer ? `blk.${layer}.` : ""}${NAMES[part]}.weight`;
    let data = bytes.subarray(...data_offsets.map((at) => start + at));
    if (/^[qk]_proj$/.test(part)) data = interleaved(data, shape[0], headSize);
    if (shape.length > 1) return { name, shape, type: BF16, data: padded(data) };
    const wide = Array.from({ length: shape[0] }, (_, at) => u32(data.readUInt16LE(2 * at) << 16));
    return { name, shape, type: F32, data: padded(Buffer.concat(wide)) };
  });
}

/** The rotary embedding pairs neighbouring rows in llama.cpp, and the two halves of a head in Transformers. */
function interleaved(data, rows, headSize) {
  const size = data.length / rows;
  const pieces = Array.from({ length: rows }, (_, row) => {
    const inHead = row % headSize;
    const from = row - inHead + Math.floor(inHead / 2) + ((inHead % 2) * headSize) / 2;
    return data.subarray(from * size, (from + 1) * size);
  });
  return Buffer.concat(pieces);
}
