// The built-in types through which a workspace's own types pass, with only the members that pass them on.
// Where the compiler is installed, its own declarations are merged with these and give all other members.
// `__item` is what `for ... of` yields, and `__awaited` what `await` does.

interface String {}
interface Number {}
interface Boolean {}
interface RegExp {}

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
  values(): __Items<T>;
  entries(): __Items<[number, T]>;
  sort(compare: (a: T, b: T) => number): T[];
  toSorted(compare: (a: T, b: T) => number): T[];
  filter(test: (item: T, index: number, all: T[]) => boolean): T[];
  find(test: (item: T, index: number, all: T[]) => boolean): T;
  findLast(test: (item: T, index: number, all: T[]) => boolean): T;
  findIndex(test: (item: T, index: number, all: T[]) => boolean): number;
  some(test: (item: T, index: number, all: T[]) => boolean): boolean;
  every(test: (item: T, index: number, all: T[]) => boolean): boolean;
  forEach(visit: (item: T, index: number) => void): void;
  map<U>(make: (item: T, index: number) => U): U[];
  flatMap<U>(make: (item: T, index: number) => U[]): U[];
  reduce<U>(fold: (total: U, item: T) => U, start: U): U;
}

interface ReadonlyArray<T> extends Array<T> {
  filter(test: (item: T) => boolean): T[];
  find(test: (item: T) => boolean): T;
  every(test: (item: T) => boolean): boolean;
}

interface Iterable<T> {
  __item: T;
}

interface Iterator<T> {
  __item: T;
}

interface AsyncIterable<T> {
  __item: T;
}

interface AsyncIterator<T> {
  __item: T;
}

interface IterableIterator<T> extends Iterator<T> {}
interface Generator<T> extends Iterator<T> {}
interface AsyncGenerator<T> extends AsyncIterator<T> {}
interface __Items<T> extends Iterator<T>, IteratorObject<T> {}

interface Set<T> {
  __item: T;
  keys(): __Items<T>;
  values(): __Items<T>;
  forEach(visit: (item: T, index: number) => void): void;
}

interface Map<K, V> {
  __item: [K, V];
  get(key: K): V;
  keys(): __Items<K>;
  values(): __Items<V>;
  entries(): __Items<[K, V]>;
  forEach(visit: (value: V, key: K) => void): void;
}

interface WeakMap<K, V> {
  get(key: K): V;
}

interface PromiseLike<T> {
  __awaited: T;
  then<U>(next: (value: T) => U): PromiseLike<U>;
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

type ReadonlySet<T> = Set<T>;
type ReadonlyMap<K, V> = Map<K, V>;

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

declare const Array: ArrayConstructor;
declare const Set: SetConstructor;
declare const Map: MapConstructor;
declare const WeakMap: WeakMapConstructor;
declare const Promise: PromiseConstructor;
declare const Object: ObjectConstructor;

interface ArrayConstructor {
  from<T>(items: Iterable<T>): T[];
  from<T, U>(items: Iterable<T>, make: (item: T, index: number) => U): U[];
  new <T>(): T[];
}

interface SetConstructor {
  new <T>(items: Iterable<T>): Set<T>;
}

interface MapConstructor {
  new <K, V>(): Map<K, V>;
}

interface WeakMapConstructor {
  new <K, V>(): WeakMap<K, V>;
}

interface PromiseConstructor {
  resolve<T>(value: T): Promise<T>;
  new <T>(): Promise<T>;
}

interface ObjectConstructor {
  assign<T, U>(target: T, source: U): T & U & any;
  create<T>(prototype: T): T | any;
  freeze<T>(value: T): T;
  values<V>(record: Record<string, V>): V[];
  entries<V>(record: Record<string, V>): [string, V][];
}
