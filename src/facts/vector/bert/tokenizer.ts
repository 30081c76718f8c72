// The library takes 60 ms over a WordPiece vocabulary, which its file has as one huge object. A list takes a tenth of that.
import { Tokenizer } from "@huggingface/tokenizers";

interface Definition {
  model: { type?: string; vocab: object };
}

export interface PreparedTokenizer {
  definition: Definition;
  config: object;
  /** By id, if they were taken out of the definition. */
  pieces: string[];
}

/** From tokenizer.json and tokenizer_config.json. */
export function prepareTokenizer(definition: Definition, config: object): PreparedTokenizer {
  const pieces: string[] = [];
  if (definition.model.type !== "WordPiece") return { definition, config, pieces };
  for (const [piece, id] of Object.entries(definition.model.vocab)) pieces[id] = piece;
  return { definition: { ...definition, model: { ...definition.model, vocab: {} } }, config, pieces };
}

export function tokenizerOf({ definition, config, pieces }: PreparedTokenizer): Tokenizer {
  const tokenizer = new Tokenizer(definition, config);
  pieces.forEach((piece, id) => {
    tokenizer.model?.tokens_to_ids.set(piece, id);
  });
  return tokenizer;
}
