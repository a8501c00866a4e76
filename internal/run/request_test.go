package run_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"bridle/internal/run"
)

func TestARequestStoresOnlyThePiecesAfterThoseThatItShares(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	task := &run.Task{}
	task.Apply(run.Record{Run: 1, Event: &run.Started{}}, time.Time{})
	var last []run.Piece
	for range 300 {
		want := random.IntN(len(last) + 1)
		next := append(slices.Clone(last), run.Piece{Source: "new"})
		next[want].Size++ // what follows it is as it was, and is stored again all the same
		next = next[:want+random.IntN(len(next)-want+1)]
		shared := task.Run(1).Last().SharedPieces(next)
		task.Apply(run.Record{Run: 1, Event: &run.Requested{KeptPieces: shared, Pieces: next[shared:]}}, time.Time{})
		if got := task.Run(1).Last().AllPieces(); shared != want || !slices.Equal(got, next) {
			t.Fatalf("after %v, %v shares %d pieces and reads back as %v; want %d", last, next, shared, got, want)
		}
		last = next
	}
}
