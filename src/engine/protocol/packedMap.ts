import { deserialize, serialize } from 'node:v8';

export type Packed = Map<string, Uint8Array>;

/** A map whose saved values stay as bytes until they are asked for, so a long history costs little to open. */
export class PackedMap<Value extends object> {
  private readonly entries: Map<string, Value | Uint8Array>;

  constructor(packed: Packed = new Map()) {
    this.entries = packed;
  }

  get(key: string): Value | undefined {
    const entry = this.entries.get(key);
    return entry instanceof Uint8Array ? this.set(key, deserialize(entry) as Value) : entry;
  }

  set(key: string, value: Value): Value {
    this.entries.set(key, value);
    return value;
  }

  delete(key: string): void {
    this.entries.delete(key);
  }

  keys(): string[] {
    return [...this.entries.keys()];
  }

  values(): Value[] {
    return this.keys().flatMap((key) => this.get(key) ?? []);
  }

  pack(): Packed {
    return new Map(
      Array.from(this.entries, ([key, entry]) => [
        key,
        entry instanceof Uint8Array ? entry : serialize(entry),
      ]),
    );
  }
}
