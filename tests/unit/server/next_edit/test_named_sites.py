"""The sites of a change in the languages that are known only by name. `support.marked` explains the marks."""

import pytest

from support.marked import check_change

CASES = {
    "one of Java's overloads is reordered": """
        #- Pen.java
        class Pen {
          void draw(«int x, String tint→String tint, int x») {}
          void draw(int x, int y) {}
          void draw(int x, int y, int z) {}
          void use(Pen pen, int n) {
            draw(⟨1, "r"→"r", 1⟩); pen.draw(n, 2); draw(1, 2, 3);
            draw(⟨?n, other.tint→other.tint, n⟩);
          }
        }
        class Quill extends Pen { @Override void draw(⟨int x, String ink→String ink, int x⟩) {} void draw(int x, int y) {} }
    """,
    "one of Java's overloads is renamed": """
        #- A.java
        interface Plant { void ⟨water⟩(int litres); }
        class Bed implements Plant { public void «water→soak»(int n) {} void water() {} }
        class Pot { void water(int n) {} }
        #- B.java
        class B {
          Plant plant = new Plant() { public void ⟨water⟩(int n) {} };
          void tend(Bed bed, Pot pot, Hose hose, int water) {
            bed.⟨water⟩(water); bed.water(); pot.water(1); hose.water(1); plant.⟨water⟩(1);
            find().⟨?water⟩(1);
          }
        }
    """,
    "a Java class, its constructors and its file": """
        #- Bed.java
        public class «Bed→Plot» { ⟨Bed⟩() {} }⟨!⟩
        #- B.java
        class B { ⟨Bed⟩ bed = new ⟨Bed⟩(); }
    """,
    "a Java constructor": """
        #- A.java
        class Pen { Pen(«int x, String tint→String tint, int x») {} Pen() { this(⟨1, "r"→"r", 1⟩); } }
        class Red extends Pen { Red() { super(⟨1, "r"→"r", 1⟩); new Pen(⟨1, "r"→"r", 1⟩); new Pen(); } }
    """,
    "a Java field": """
        #- A.java
        class Bed {
          int «size→area»;
          Bed(int size) { this.⟨size⟩ = size; }
          int size(List<Bed> all) { return ⟨size⟩ + all.size(); }
          void grow(int area) { ⟨!size⟩ = area; }
        }
    """,
    "a Rust trait's method": """
        #- a.rs
        trait Plant { fn «water→soak»(&self); }
        struct Bed;
        struct Pot;
        impl Plant for Bed { fn ⟨water⟩(&self) {} }
        impl Pot { fn water(&self) { self.water() } }
        fn tend(bed: &Bed, pot: Pot, all: Vec<Bed>) {
            bed.⟨water⟩(); pot.water();
            all[0].⟨?water⟩();
        }
    """,
    "a Rust field": """
        #- a.rs
        struct Bed { «size→area»: u32 }
        fn dig(size: u32) -> Bed { Bed { ⟨size→area: size⟩ }; Bed { ⟨size⟩: size } }
    """,
    "a Rust variable": """
        #- a.rs
        fn dig(«size→area»: u32) {
            println!("{⟨?size⟩}");
            let bed = Bed { ⟨size→size: area⟩ };
            let size = ⟨size⟩ + 1;
            show(size)
        }
    """,
    "a C function and its prototype": """
        #- pen.h
        void draw(⟨int x, char *tint→char *tint, int x⟩);
        #- pen.c
        #include "pen.h"
        void draw(«int x, char *tint→char *tint, int x») {}
        #- a.c
        #include "pen.h"
        void use() { draw(⟨1, "r"→"r", 1⟩); }
    """,
    "a C++ method outside its class": """
        #- bed.hpp
        class Bed { void «water→soak»(int n); void tend(); };
        #- bed.cpp
        void Bed::⟨water⟩(int n) {}
        void Bed::tend() { ⟨water⟩(1); }
        void use(Bed *bed) { bed->⟨water⟩(1); }
    """,
    "a parameter that C# passes by name": """
        #- A.cs
        class A {
          int Pay(int «amount→cents») { return Log(amount: ⟨amount⟩); }
          void Use() { Pay(⟨?amount⟩: 1); }
        }
    """,
    "a PHP variable that is assigned again": """
        #- a.php
        <?php
        function pay($«amount→cents») { $⟨amount⟩ = amount($⟨amount⟩); return $this->amount + $⟨amount⟩; }
    """,
    "a Kotlin override": """
        #- a.kt
        interface Plant {
            fun «water→soak»(n: Int)
        }
        class Bed : Plant {
            override fun ⟨water⟩(n: Int) {}
        }
        fun tend(bed: Bed) { bed.⟨water⟩(1) }
    """,
    "a Ruby method": """
        #- a.rb
        class Bed
          def «water→soak»(n); end
          def tend(pot)
            ⟨water⟩(1)
            pot.⟨?water⟩(1)
          end
        end
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_a_change_has_the_marked_sites(root, case):
    check_change(root, CASES[case])
