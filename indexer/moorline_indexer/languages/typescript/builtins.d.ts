// The built-in types through which a workspace's own types pass, with only the members that pass them on.
// None is taken to be whole. `__item` is what `for ... of` yields, and `__awaited` what `await` does.

interface Array<T> {
  [index: number]: T;
  __item: T;
  at(index): T;
  pop(): T;
  shift(): T;
  slice(): T[];
  splice(): T[];
  concat(): T[];
  reverse(): T[];
  toReversed(): T[];
  values(): Iterable<T>;
  entries(): Iterable<[number, T]>;
  sort(compare: (a: T, b: T) => number): T[];
  toSorted(compare: (a: T, b: T) => number): T[];
  filter(test: (item: T) => boolean): T[];
  find(test: (item: T) => boolean): T;
  findLast(test: (item: T) => boolean): T;
  findIndex(test: (item: T) => boolean): number;
  some(test: (item: T) => boolean): boolean;
  every(test: (item: T) => boolean): boolean;
  forEach(visit: (item: T) => void): void;
  map<U>(make: (item: T) => U): U[];
  flatMap<U>(make: (item: T) => U[]): U[];
  reduce<U>(fold: (total: U, item: T) => U, start: U): U;
}

interface Iterable<T> {
  __item: T;
}

interface Set<T> {
  __item: T;
  keys(): Iterable<T>;
  values(): Iterable<T>;
  forEach(visit: (item: T) => void): void;
}

interface Map<K, V> {
  __item: [K, V];
  get(key: K): V;
  keys(): Iterable<K>;
  values(): Iterable<V>;
  entries(): Iterable<[K, V]>;
  forEach(visit: (value: V, key: K) => void): void;
}

interface Promise<T> {
  __awaited: T;
  then<U>(next: (value: T) => U): Promise<U>;
  catch(): Promise<T | any>;
  finally(): Promise<T>;
}

interface Record<K, V> {
  [key: string]: V;
}

type ReadonlyArray<T> = T[];
type ReadonlySet<T> = Set<T>;
type ReadonlyMap<K, V> = Map<K, V>;
type WeakMap<K, V> = Map<K, V>;
type PromiseLike<T> = Promise<T>;
type AsyncIterable<T> = Iterable<T>;
type IterableIterator<T> = Iterable<T>;
type Generator<T> = Iterable<T>;
type AsyncGenerator<T> = Iterable<T>;

// These have some of the members of T, and no others.
type Partial<T> = T;
type Required<T> = T;
type Readonly<T> = T;
type NonNullable<T> = T;
type NoInfer<T> = T;
type Omit<T> = T;
type Pick<T> = T;
type Exclude<T> = T;
type Extract<T, U> = T & U;

declare const Array: { from<T>(items: Iterable<T>): T[]; new <T>(): T[] };
declare const Set: { new <T>(items: Iterable<T>): Set<T> };
declare const Map: { new <K, V>(): Map<K, V> };
declare const WeakMap: { new <K, V>(): Map<K, V> };
declare const Promise: { resolve<T>(value: T): Promise<T>; new <T>(): Promise<T> };
declare const Object: {
  assign<T, U>(target: T, source: U): T & U;
  create<T>(prototype: T): T;
  freeze<T>(value: T): T;
  values<V>(record: Record<string, V>): V[];
  entries<V>(record: Record<string, V>): [string, V][];
};
