// The models that memory_enable can download, each pinned to the very files that were measured.

export interface Published {
  /** On Hugging Face. */
  repository: string;
  revision: string;
  files: Record<string, { bytes: number; sha256: string }>;
}

export const MODEL_NAMES = ["english", "multilingual"] as const;
export type ModelName = (typeof MODEL_NAMES)[number];

export const CATALOGUE: Record<ModelName, Published> = {
  english: {
    repository: "Xenova/all-MiniLM-L6-v2",
    revision: "751bff37182d3f1213fa05d7196b954e230abad9",
    files: {
      "config.json": { bytes: 650, sha256: "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7" },
      "tokenizer.json": { bytes: 711661, sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0" },
      "tokenizer_config.json": {
        bytes: 366,
        sha256: "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
      },
      "onnx/model_quantized.onnx": {
        bytes: 22972370,
        sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
      },
    },
  },
  multilingual: {
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    files: {
      "config.json": { bytes: 645, sha256: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e" },
      "tokenizer.json": { bytes: 9081518, sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8" },
      "tokenizer_config.json": {
        bytes: 526,
        sha256: "5036ea374ffedd706e3bef33e2e0d6953cb868ef8a490e76e32ba0faa37a6b9b",
      },
      "model.safetensors": {
        bytes: 470641600,
        sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
      },
    },
  },
};
