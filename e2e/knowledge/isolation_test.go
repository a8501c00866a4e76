package knowledge_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridle/internal/client"
	"bridle/internal/identity"
	"bridle/internal/knowledge"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

// A secret is a document or a fact, with a word that nothing else has.
type secret struct {
	word, tenant, person, region string
	roles                        []string
}

// opensTo is the access rule, written apart from the SQL.
func (s secret) opensTo(p identity.Person) bool {
	return (s.tenant == "*" || s.tenant == p.Tenant) && (s.person == "" || s.person == p.ID) &&
		(s.roles == nil || slices.ContainsFunc(s.roles, func(role string) bool { return slices.Contains(p.Roles, role) })) &&
		(s.region == "" || strings.Contains(string(p.Attributes["region"]), `"`+s.region+`"`))
}

func wordsFor(p identity.Person, secrets []secret) (words []string) {
	for _, s := range secrets {
		if s.opensTo(p) {
			words = append(words, s.word)
		}
	}
	slices.Sort(words)
	return words
}

var secretWord = regexp.MustCompile(`(doc|fact)\d+x`)

func wordsIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(secretWord.FindAllString(text, -1))))
}

// The model searches for everything, and cites every ref that anyone was ever shown.
func TestNothingCrossesATenantOrRole(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, random := Start(t, desk), rand.New(rand.NewPCG(seed, 7))
			pick := func(from ...string) string { return from[random.IntN(len(from))] }
			some := func(from ...string) (chosen []string) {
				for _, one := range from {
					if random.IntN(3) == 0 {
						chosen = append(chosen, one)
					}
				}
				return chosen
			}
			tenants, roles := []string{"default", "acme", "acme2"}, []string{"hr", "finance", "auditor"}
			if seed%2 == 1 {
				w.Apply(newEmbedder(t, 32).config())
			}
			var documents, facts []secret
			for i := range 40 {
				s := secret{word: fmt.Sprintf("doc%dx", i), tenant: pick(append(tenants, "*")...), roles: some(roles...), region: pick("", "", "eu", "us")}
				query := []string{"tenant=" + s.tenant, "roles=" + strings.Join(s.roles, ",")}
				if s.region != "" {
					query = append(query, "attributes=region="+s.region)
				}
				upload(w.Person, fmt.Sprint(i, ".md"), "policy "+s.word, query...)
				documents = append(documents, s)
			}
			embedded(w)
			for _, tenant := range tenants {
				for admin, i := w.NewUser(tenant, "admin"), 0; i < 4; i++ {
					s := secret{word: fmt.Sprintf("fact%dx", len(facts)), tenant: tenant, roles: some(roles...)}
					OK(t, admin.Try("POST /memory", client.Fields{"subject": fmt.Sprint(i), "fact": s.word, "shared": true, "roles": s.roles}))
					facts = append(facts, s)
				}
			}
			people, users := make([]identity.Person, 10), make([]Person, 10)
			for i := range people {
				people[i] = API[identity.Person](w.Person, "POST /users", client.Fields{
					"email": fmt.Sprint(i, "@example.com"), "tenant": pick(tenants...), "roles": some(roles...),
					"attributes": client.Fields{"region": []any{"eu", "us", "europe", []string{"eu", "us"}, nil}[random.IntN(5)]},
				})
				token := API[map[string]string](w.Person, "POST /users/"+people[i].ID+"/tokens", client.Fields{"name": "test"})["token"]
				users[i] = Person{T: t, Client: client.Client{URL: w.Client.URL, Token: token}}
				facts = append(facts, secret{word: fmt.Sprintf("fact%dx", len(facts)), tenant: people[i].Tenant, person: people[i].ID})
				OK(t, users[i].Try("POST /memory", client.Fields{"subject": "0", "fact": facts[len(facts)-1].word}))
			}

			wordOf := map[string]string{}
			for _, p := range people {
				found := API[knowledge.Tried](w.Person, "POST /documents/search", client.Fields{"query": "policy", "email": p.Email, "limit": 100}).Passages
				Equal(t, wordsIn(fmt.Sprint(texts(found))), wordsFor(p, documents))
				for _, passage := range found {
					wordOf[passage.Ref] = wordsIn(passage.Text)[0]
				}
			}
			w.Model.Plays("", func(r Request) Reply {
				if len(r.Called) == 0 {
					return Use("search_knowledge", fmt.Sprintf(`{"query": %q}`, strings.Join(slices.Collect(maps.Values(wordOf)), " ")))
				}
				return Say("[ref:%s]", strings.Join(slices.Collect(maps.Keys(wordOf)), "] [ref:"))
			})
			for i, p := range people {
				Equal(t, wordsIn(fmt.Sprint(memories(users[i]))), wordsFor(p, facts))
				task := ask(users[i], "keeper", "policy")
				seen, allowed := wordsIn(fmt.Sprint(w.Model.Last().Said, w.Model.Last().Results)), wordsFor(p, slices.Concat(documents, facts))
				Equal(t, slices.DeleteFunc(slices.Clone(seen), func(word string) bool { return slices.Contains(allowed, word) }), nil)
				for ref, word := range wordOf {
					route := "GET /tasks/" + task.ID.String() + "/citations/" + ref
					Equal(t, []bool{strings.Contains(task.Conclusion, ref), users[i].Try(route, nil) == nil}, slices.Repeat([]bool{slices.Contains(seen, word)}, 2))
					if other := (i + 1) % len(people); !slices.Contains(people[other].Roles, "auditor") {
						Refused(t, users[other].Try(route, nil), http.StatusNotFound)
					}
				}
			}
		})
	}
}
