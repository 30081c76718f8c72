// Finds a model's tensors in a safetensors or an ONNX file, under the names that PyTorch gave them.
import { PbfReader } from "pbf";

/** Where a tensor lies in its file. Whole numbers stand for `(number - zero) * scale`, by column if there are many. */
export interface Tensor {
  type: string;
  shape: number[];
  offset: number;
  scales: number[];
  zeros: number[];
  /** ONNX keeps a dense layer's weights with a row for each input, and PyTorch with one for each output. */
  transposed?: boolean;
}

interface OnnxTensor extends Pick<Tensor, "type" | "shape" | "offset"> {
  name: string;
  /** The values of a small one. */
  listed: number[];
}

interface OnnxNode {
  inputs: string[];
  outputs: string[];
}

const ARRAYS = { F32: Float32Array, U8: Uint8Array, I8: Int8Array };
const ONNX_TYPES: Record<number, string> = { 1: "F32", 2: "U8", 3: "I8" };

export function bytesPerValue({ type }: Pick<Tensor, "type">): number {
  return arrayFor(type).BYTES_PER_ELEMENT;
}

/** `bytes` are whole rows of the tensor. */
export function valuesOf({ type, scales, zeros }: Omit<Tensor, "shape" | "offset">, bytes: Uint8Array): Float32Array {
  const values = new Float32Array(new (arrayFor(type))(new Uint8Array(bytes).buffer));
  if (scales.length === 0) return values;
  return values.map((value, at) => (value - (zeros[at % zeros.length] ?? 0)) * (scales[at % scales.length] ?? 1));
}

export function bytesOf(file: Buffer, tensor: Pick<Tensor, "type" | "shape" | "offset">): Buffer {
  const length = tensor.shape.reduce((product, side) => product * side, bytesPerValue(tensor));
  if (tensor.offset + length > file.length) throw new Error("the weights are cut short");
  return file.subarray(tensor.offset, tensor.offset + length);
}

function arrayFor(type: string) {
  if (type === "F32" || type === "U8" || type === "I8") return ARRAYS[type];
  throw new Error(`its weights are of type ${type}`);
}

export function safetensorsIn(file: Buffer): Map<string, Tensor> {
  const start = 8 + Number(file.readBigUInt64LE());
  const header: Record<string, { dtype: string; shape: number[]; data_offsets?: number[] }> = JSON.parse(
    file.toString("utf8", 8, start),
  );
  return new Map(
    Object.entries(header).map(([name, { dtype, shape, data_offsets: [offset = 0] = [] }]) => [
      name.replace(/^bert\./, ""),
      { type: dtype, shape, offset: start + offset, scales: [], zeros: [] },
    ]),
  );
}

export function onnxTensorsIn(file: Buffer): Map<string, Tensor> {
  const { stored, nodes } = readGraph(file);
  const listed = (name: string): number[] => {
    const found = stored.get(name);
    if (!found?.offset) return found?.listed ?? [];
    return [...valuesOf({ ...found, scales: [], zeros: [] }, bytesOf(file, found))];
  };
  const tensors = new Map<string, Tensor>();
  for (const { name, type, shape, offset } of stored.values()) {
    const plain = name.replace(/_quantized$/, "");
    tensors.set(plain, { type, shape, offset, scales: listed(`${plain}_scale`), zeros: listed(`${plain}_zero_point`) });
  }
  // The export drops the name of a dense layer's weights, but not of its bias: they are the nearest matrix before it.
  const producers = new Map(nodes.flatMap((node) => node.outputs.map((output) => [output, node])));
  for (const { inputs } of nodes) {
    const bias = inputs.find((name) => /(query|key|value|dense)\.bias$/.test(name));
    if (!bias) continue;
    const earlier = new Set(inputs);
    for (const name of earlier) {
      const matrix = tensors.get(name.replace(/_quantized$/, ""));
      for (const input of producers.get(name)?.inputs ?? []) earlier.add(input);
      if (matrix?.shape.length !== 2) continue;
      tensors.set(bias.replace(/bias$/, "weight"), { ...matrix, transposed: true });
      break;
    }
  }
  return tensors;
}

/** The field numbers are those of onnx.proto. */
function readGraph(file: Buffer): { stored: Map<string, OnnxTensor>; nodes: OnnxNode[] } {
  const reader = new PbfReader(file);
  const graph = { stored: new Map<string, OnnxTensor>(), nodes: [] as OnnxNode[] };
  const nodeField = (field: number, node: OnnxNode): void => {
    if (field === 1) node.inputs.push(reader.readString());
    if (field === 2) node.outputs.push(reader.readString());
  };
  const tensorField = (field: number, tensor: OnnxTensor): void => {
    if (field === 1) reader.readPackedVarint(tensor.shape);
    if (field === 2) tensor.type = ONNX_TYPES[reader.readVarint()] ?? "unknown";
    if (field === 4) reader.readPackedFloat(tensor.listed);
    if (field === 5) reader.readPackedVarint(tensor.listed, true);
    if (field === 8) tensor.name = reader.readString();
    if (field === 9) tensor.offset = reader.readBytes().byteOffset - file.byteOffset;
  };
  const graphField = (field: number): void => {
    if (field === 1) graph.nodes.push(reader.readMessage(nodeField, { inputs: [], outputs: [] }));
    if (field !== 5) return;
    const tensor = reader.readMessage(tensorField, { name: "", type: "", shape: [], offset: 0, listed: [] });
    graph.stored.set(tensor.name, tensor);
  };
  reader.readFields((field) => field === 7 && reader.readMessage(graphField, null), null);
  return graph;
}
