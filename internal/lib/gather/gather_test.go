package gather

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestThoseWhoComeDuringATurnShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Batches[int]
		var callers sync.WaitGroup
		var batches [][]int
		failure := errors.New("shared")
		call := func(item int, work func([]int, func()) error) {
			if err := b.Do(item, work); !errors.Is(err, failure) {
				t.Errorf("%d got %v", item, err)
			}
		}
		record := func(items []int, _ func()) error {
			batches = append(batches, slices.Sorted(slices.Values(items)))
			return failure
		}
		call(0, func(items []int, passTurn func()) error {
			for i := range 3 {
				callers.Go(func() { call(i+1, record) })
			}
			synctest.Wait()
			passTurn()
			callers.Wait()
			return record(items, passTurn)
		})
		if got := fmt.Sprint(batches); got != "[[1 2 3] [0]]" {
			t.Errorf("the batches are %s", got)
		}
	})
}

func TestAPanicEndsItsBatchAndNoOther(t *testing.T) {
	var b Batches[int]
	if err := b.Do(1, func([]int, func()) error { panic("ours") }); err == nil {
		t.Error("the panic gave no error")
	}
	if err := b.Do(2, func([]int, func()) error { return nil }); err != nil {
		t.Error(err)
	}
}
