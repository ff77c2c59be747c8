"""Installed libraries, as text for `workspaces.write`."""

LANGUAGE = """#- node_modules/typescript/lib/lib.esnext.full.d.ts
/// <reference lib="es5" />
/// <reference lib="es2016" />
#- node_modules/typescript/lib/lib.es5.d.ts
interface Object { valueOf(): Object }
interface String { trim(): string; readonly [index: number]: string }
interface Array<T> {
  map<U>(make: (value: T) => U): U[]
  every<S extends T>(test: (value: T) => value is S): this is S[]
}
interface Math { floor(x: number): number }
declare var Math: Math
#- node_modules/typescript/lib/lib.es2016.d.ts
interface Array<E> { includes(item: E): boolean; last(): E }
"""
GO = """#- go.mod
module example.org/garden
go 1.21
require (
\texample.org/Shed v1.4.0
\texample.org/tap v0.1.0 // indirect
)
replace example.org/tap => ../tap
#- ../tap/tap.go
package tap
func Drip() int
#- ../goroot/VERSION
go1.22.3
#- ../goroot/src/strings/reader.go
package strings
type Reader struct{ at int }
// Len is documented.
func (r *Reader) Len() int { return 0 }
func NewReader(s string) *Reader { return nil }
#- ../goroot/src/strings/gen.go
//go:build ignore
package main
func Generate() {}
#- ../gopath/pkg/mod/example.org/!shed@v1.0.0/can/can.go
package can
func Old() {}
#- ../gopath/pkg/mod/example.org/!shed@v1.4.0/can/can.go
package can
import "strings"
type Can struct{ *strings.Reader }
func New() *Can {
\treturn nil
}
func (c *Can) Water() int {
\treturn 1
}
"""


def install_go(root, monkeypatch):
    """Point Go's settings at the folders in `GO`."""
    monkeypatch.setenv("GOROOT", str(root.parent / "goroot"))
    monkeypatch.setenv("GOPATH", str(root.parent / "gopath"))
    monkeypatch.delenv("GOMODCACHE", raising=False)
