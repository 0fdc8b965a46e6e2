package imports

import "testing"

func TestTheLatestRowOfEachHashIsKept(t *testing.T) {
	const people, spread = 20_000, 0x9e3779b97f4a7c15
	var rows rowsByHash
	for round := range 2 {
		for i := range people {
			hash := uint64(i) * spread
			if got, want := rows.get(hash), round*(i+1); got != want {
				t.Fatalf("in round %d, person %d has row %d, want %d", round, i, got, want)
			}
			rows.set(hash, (round+1)*(i+1))
		}
	}
	if got := rows.get(spread); got != 4 {
		t.Errorf("the second person has row %d, want 4", got)
	}
}
