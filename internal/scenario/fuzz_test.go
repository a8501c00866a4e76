package scenario

import (
	"bytes"
	"testing"

	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// A scenario that passes its check is the same scenario once it is stored, and once it is written out again.
func FuzzScenarioFile(f *testing.F) {
	f.Add(`name: a
clock: 2027-03-01
requester: {tenant: acme, attributes: {id: 1.10}}
turns: One
memory: {a: b}
documents: [{name: a.md, text: b}]
decisions: {plan: [{decision: revise, comment: No.}, approve], question: Yes}
always: [{outcome: completed}, {asked: question, times: 0}, {max_cost: 0.5}, {plan: {tools: [], first_try: true}}]
usually: [{rubric: Is kind., by: person}]
threshold: 0.5`)
	config := spec.Compile(1, spec.Snapshot{}, nil)
	f.Fuzz(func(t *testing.T, file string) {
		first, err := File{Content: file}.parse()
		if err != nil || first.check(config, config) != nil {
			return
		}
		stored, err := decode(first.encode())
		if err != nil {
			t.Fatal(err)
		}
		written, _ := yamldoc.Encode(stored)
		second, err := File{Content: string(written)}.parse()
		if err != nil || second.check(config, config) != nil || !bytes.Equal(first.digest(), second.digest()) {
			t.Fatalf("%s was written as\n%s(%v)", first.encode(), written, err)
		}
	})
}
