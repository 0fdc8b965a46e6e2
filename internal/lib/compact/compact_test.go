package compact

import (
	"math/rand/v2"
	"testing"
)

func TestATableAgreesWithAMap(t *testing.T) {
	for _, limit := range []int{0, 1_000_000} {
		table, model := NewTable(uint(limit)), map[uint64]int{}
		random := rand.New(rand.NewPCG(1, 2))
		for range 100_000 {
			hash, number := random.Uint64N(50_000)*0x9e3779b97f4a7c15, random.IntN(limit+1)
			before, isKnown := model[hash]
			if got := table.Get(hash); got != before || table.Has(hash) != isKnown {
				t.Fatalf("%x has %d, want %d", hash, got, before)
			}
			if isNew := table.Set(hash, number); isNew == isKnown {
				t.Fatalf("whether %x is new was answered %v", hash, isNew)
			}
			model[hash] = number
		}
	}
}
