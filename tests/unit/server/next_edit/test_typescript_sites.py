"""The sites of a change in TypeScript and JavaScript. `support.marked` explains the marks."""

import pytest

from support.marked import check_change

BINDINGS = {
    "imports, aliases and re-exports": """
        #- a.ts
        export function «water→soak»(n: number): void
        export function ⟨water⟩(n: any) {}
        #- index.ts
        export { ⟨water⟩, ⟨water⟩ as pour } from './a'
        #- b.ts
        import { ⟨water⟩, pour } from './index'
        import * as all from './index'
        const é = { ⟨water→water: soak⟩, other: all.⟨water⟩ }
        é.water(); all['⟨water⟩'](1)
        function shade(water: number) { return water }
        #- c.ts
        import { pour as water } from './index'
        water(1)
    """,
    "a default export keeps its importers' names": """
        #- a.ts
        export default function «water→soak»() { ⟨water⟩() }
        #- index.ts
        export { default as water } from './a'
        #- b.ts
        import { water } from './index'
        water()
    """,
    "module.exports and its importers agree": """
        #- a.js
        function «water→soak»() {}
        module.exports = { ⟨water⟩ }
        #- b.js
        const { ⟨water⟩ } = require('./a')
        const { ⟨water⟩: pour } = require('./a')
        const a = require('./a')
        ⟨water⟩(a.⟨water⟩, require(chosen).⟨?water⟩)
        jest.mock('./a', () => ({ ⟨?water⟩: 1 }))
    """,
    "an export that spells its key keeps it": """
        #- a.js
        function «water→soak»() {}
        exports.water = ⟨water⟩
        #- b.js
        require('./a').water()
    """,
    "the key of an export": """
        #- a.js
        exports.«water→soak» = () => exports.⟨water⟩()
        #- b.mjs
        import { ⟨water⟩ } from './a.js'
        ⟨water⟩()
    """,
    "an importer that has the new name, or whose module is not found": """
        #- a.ts
        export const «water→soak» = 1
        #- b.ts
        import { ⟨water→soak as water⟩ } from './a'
        const soak = water
        #- c.ts
        import { ⟨?water→soak as water⟩ } from '@/a'
        water
        #- d.ts
        import { water } from 'hose'
    """,
    "captured names": """
        #- a.ts
        export function total(«fee→price»: number, rows: number[]) {
          log(⟨fee⟩)
          log(⟨!price⟩)
          return rows.map((price) => price + ⟨!fee⟩)
        }
    """,
    "a var, a shorthand that is assigned, and a doc comment": """
        #- a.js
        /** @param {number} ⟨fee⟩ the fee */
        export function total(«fee→price») {
          ({ ⟨fee→fee: price⟩ } = rates)
          return { ⟨fee→fee: price⟩ }
        }
    """,
    "signs in a name": """
        #- a.ts
        const «clicks→taps»$ = 1
        export default { ⟨clicks$→clicks$: taps$⟩, clicks: 2 }
    """,
    "a component needs a capital": """
        #- a.tsx
        function «Pool→pond»() {}
        export const page = [⟨Pool⟩, <⟨!Pool⟩ />]
    """,
}
MEMBERS = {
    "patterns, keys, props and quoted keys": """
        #- a.tsx
        export interface Props { «depth→level»: number; width?: number }
        export function Pool({ ⟨depth→level: depth⟩ = 1 }: Props) { return depth }
        export const Pond: React.FC<Props> = (props) => props.⟨depth⟩
        export type Deep = Pick<Props, '⟨depth⟩'> | Props['⟨depth⟩']
        #- b.tsx
        import { Pool, Pond, Props } from './a'
        export function f(p: Props, other: any, depth: number) {
          const { ⟨depth⟩: d } = p
          const made = { ⟨depth→level: depth⟩ }
          const alone = { depth: 1 }
          Pool(made); Pool({ ...p, ⟨depth⟩: alone.depth })
          other.⟨?depth⟩
          return [<Pool ⟨depth⟩={3} />, <Pond ⟨depth⟩={3} />, <div depth="1" />]
        }
    """,
    "from an override to its base, its siblings and its interface": """
        #- a.ts
        export interface Plant { ⟨water⟩(): void; name: string }
        export abstract class Bed implements Plant { name = ''; abstract ⟨water⟩(): void }
        export class Raised extends Bed { «water→soak»() { super.⟨water⟩() } }
        export class Pot { water() {} }
        export class Basin { ⟨water⟩() {} }
        #- pond.ts
        import { Basin, Plant } from './a'
        class Pond extends Basin implements Plant { name = '' }
        #- b.ts
        import { Bed, Plant, Pot } from './a'
        class Sunk extends Bed { ⟨water⟩ = () => {} }
        const fern: Plant = { name: '', ⟨water⟩() {} }
        class Cactus { name = ''; ⟨?water⟩() {} }
        function tend(pot: Pot, thing: Error) { pot.water(); if (thing instanceof Bed) thing.⟨water⟩() }
    """,
    "accessors, and a static namesake": """
        #- a.ts
        export class Bed {
          get «heat→warmth»() { return 1 }
          set ⟨heat⟩(to) {}
          static heat = 2
        }
        new Bed().⟨heat⟩ = Bed.heat
    """,
    "a parameter that is a property": """
        #- a.ts
        export class Bed {
          constructor(public «size→area»: number) { log(⟨size⟩, [{ ⟨size→size: area⟩, a, b }], this.⟨size⟩) }
        }
    """,
    "a private name": """
        #- a.ts
        export class Bed { #«size→area» = 1; size = 2; same(other: any) { return this.#⟨size⟩ === other.#⟨size⟩ } }
    """,
    "one case of a union": """
        #- a.ts
        interface Round { kind: 'round'; «size→radius»: number; arc: 1 }
        interface Square { kind: 'square'; size: number; side: 1 }
        export const shapes: (Round | Square)[] = [{ kind: 'round', ⟨size⟩: 1 }, { kind: 'square', size: 2 }]
        export function area(shape: Round | Square) { if (shape.kind === 'round') return shape.⟨?size⟩ }
    """,
    "a member that has the new name": """
        #- a.ts
        export class Bed { «size→area» = 1 }
        class Raised extends Bed { area = 2 }
        new Bed().⟨size⟩
        new Raised().⟨!size⟩
    """,
    "a field that JavaScript assigns": """
        #- a.js
        export class Job { constructor() { this.«done→finished» = false } }
        class Retry extends Job { run() { this.⟨done⟩ = true } }
        export const isOver = (job) => job.⟨?done⟩ || new Retry().⟨done⟩
    """,
    "a prop of an untyped component": """
        #- a.jsx
        export function Pool({ «depth→level» }) { return ⟨depth⟩ }
        #- b.jsx
        import { Pool } from './a'
        export const page = <Pool ⟨depth⟩={3} />
    """,
    "a member of an enum": """
        #- a.ts
        export enum Tint { «Red→Ruby» = 1, Pink = ⟨Red⟩ + 1 }
        let tint: Tint.⟨Red⟩ = Tint.⟨Red⟩
    """,
    "a prototype's method": """
        #- a.js
        function Bed() {}
        Bed.prototype.«water→soak» = function () {}
        Bed.prototype.tend = function () { this.⟨water⟩() }
        module.exports = Bed
        #- b.js
        const Bed = require('./a')
        new Bed().⟨water⟩()
    """,
    "a key of an object": """
        #- a.js
        export const limits = { «depth→level»: 1, width: 2 }
        #- b.js
        import { limits } from './a'
        const { ⟨depth→level: depth⟩ } = limits
        for (const { ⟨depth⟩: d } of [limits]) log(d)
    """,
    "wrapped and class components": """
        #- a.tsx
        type Props = { «depth→level»: number }
        const Pool = memo(function Pool(props: Props) { return props.⟨depth⟩ })
        class Pond extends React.Component<Props> {}
        export const page = [<Pool ⟨depth⟩={1} />, <Pond ⟨depth⟩={1} />, <Pool {...{ ⟨depth⟩: 1 }} />]
    """,
    "a key that a type declares is only a use": """
        #- a.ts
        interface Pool { depth: number }
        export const pool: Pool = { «depth→level»: 1 }
        pool.depth
    """,
}
SIGNATURES = {
    "aliases, call, spreads and values": """
        #- a.ts
        export const draw = («x: number, tint: string→tint: string, x: number») => {}
        #- b.ts
        import { draw, draw as paint } from './a'
        draw(⟨1, 'r'→'r', 1⟩); paint(⟨box.x, tint→tint, box.x⟩); draw.call(null, ⟨1, 'r'→'r', 1⟩)
        draw(⟨?next(), box.tint→box.tint, next()⟩)
        ⟨!draw⟩(...pair)
        rows.forEach(⟨!draw⟩)
    """,
    "a constructor": """
        #- a.ts
        export class Pen { constructor(«x: number, tint: string→tint: string, x: number») {} static of() { return new this(⟨1, 'r'→'r', 1⟩) } }
        export class Plain extends Pen {}
        export class Red extends Pen { constructor(x: number, y: number) { super(⟨x, 'r'→'r', x⟩) } }
        #- b.ts
        import { Plain, Red } from './a'
        new Plain(⟨1, 'r'→'r', 1⟩); new Red(1, 2)
    """,
    "overrides and implementers": """
        #- a.ts
        export interface Pen { draw(«x: number, tint: string→tint: string, x: number»): void }
        class Quill implements Pen { draw(⟨at: number, ink: string→ink: string, at: number⟩) {} }
        export function use(pen: Pen, other: any) {
          pen.draw(⟨1, 'r'→'r', 1⟩)
          other.draw(⟨?1, 'r'→'r', 1⟩)
        }
    """,
    "a new optional parameter before the last": """
        #- a.ts
        export function send(to: string, «→copy?: string, »urgent?: boolean) {}
        send('a'); send('a', ⟨→undefined, ⟩true)
    """,
    "the type of a callback": """
        #- a.ts
        export function each(visit: («x: number, tint: string→tint: string, x: number») => void) { visit(⟨?1, 'r'→'r', 1⟩) }
    """,
    "a named function type": """
        #- a.ts
        export type Visit = («x: number, tint: string→tint: string, x: number») => void
        const visit: ⟨!Visit⟩ = (x, tint) => {}
    """,
    "overloads that differ": """
        #- a.ts
        export function draw(«x: number, tint: string→tint: string, x: number»): void
        export function draw(⟨?from: Point, to: Point→to: Point, from: Point⟩): void
        export function draw(⟨?a: any, b: any→b: any, a: any⟩) {}
        draw(⟨?p, q→q, p⟩)
    """,
    "a default export": """
        #- a.js
        module.exports = function («x, tint→tint, x») {}
        #- b.js
        const paint = require('./a')
        paint(⟨1, 'r'→'r', 1⟩)
    """,
}
CASES = BINDINGS | MEMBERS | SIGNATURES


@pytest.mark.parametrize("case", CASES)
def test_a_change_has_the_marked_sites(root, case):
    check_change(root, CASES[case])
