package spec_test

import (
	"bytes"
	"testing"

	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// Applying an export changes nothing, and an export holds no secret.
func FuzzConfiguration(f *testing.F) {
	f.Add(`models: [{name: default, preset: openai, model: m, idle_timeout: 1h30m, parameters: {t: 1.10}}]
servers: [{name: s, url: "https://a.example/${K}", variables: {K: v}}, {name: t, command: c, args: [1]}]
tools: [{source: s/a, name: b, bind: {c: user.id}, result: ".a * 2", rate_limit: {calls: 1}}]
agents: [{name: a, tools: ["*"], output: {type: object}, budget: {time: 7d}}, {name: b, stages: [a, [a]]}]
schedules: [{name: s, cron: "0 9 * * MON", time_zone: Europe/Berlin, as: a@example.com, text: t}]
destinations: [{name: d, kind: email, url: "smtp://m.example", from: a@example.com, to: [requester]}]
tenants: [{name: "*", retention: 30d, mask: [a]}]`)
	const secret = "a-sample-secret"
	apply := func(base spec.Snapshot, secrets spec.Secrets, file []byte, withSecrets bool) (spec.Snapshot, spec.Secrets, []byte, error) {
		var change spec.Change
		if _, err := yamldoc.Decode(file, &change.Put); err != nil {
			return base, nil, nil, err
		}
		for i := range change.Put.Models {
			if withSecrets {
				change.Put.Models[i].APIKey = secret
			}
		}
		next, kept, err := spec.Apply(base, secrets, change, nil)
		export, _ := yamldoc.Encode(next.Document)
		return next, kept, export, err
	}
	f.Fuzz(func(t *testing.T, file string) {
		first, secrets, export, err := apply(spec.Snapshot{}, nil, []byte(file), true)
		if err != nil {
			return
		}
		_, kept, again, err := apply(first, secrets, export, false)
		if err != nil || !bytes.Equal(export, again) || len(kept) != len(secrets) || bytes.Contains(export, []byte(secret)) {
			t.Fatalf("the export\n%s\nbecame\n%s(%v)", export, again, err)
		}
	})
}
