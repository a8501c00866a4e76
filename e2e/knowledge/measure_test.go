package knowledge_test

import (
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bridle/internal/app"
	"bridle/internal/identity"
	"bridle/internal/knowledge"
	"bridle/internal/spec"
	. "bridle/internal/testkit"
)

var (
	cranfield = flag.String("cranfield", "", "a folder with cran.all.1400.xml, cran.qry.xml and cranqrel.trec.txt")
	database  = flag.String("database", "", "the URL of an empty database to measure on, such as one with pgvector")

	operator = identity.Person{ID: "bench", Tenant: identity.DefaultTenant, Roles: []string{identity.Admin}}
)

func openBench(b *testing.B) *app.App {
	url := *database
	if url == "" {
		url = Database(b)
	}
	a, err := app.Open(b.Context(), app.Options{Data: b.TempDir(), DatabaseURL: url, SecretKey: base64.StdEncoding.EncodeToString(make([]byte, 32)), Log: slog.Default()})
	OK(b, err)
	b.Cleanup(a.Close)
	return a
}

func configure(b *testing.B, a *app.App, d spec.Document) {
	_, err := a.Admin.Apply(b.Context(), operator, spec.Change{Put: d})
	OK(b, err)
}

type judgedText struct {
	ID    string `xml:"docno"`
	Title string `xml:"title"`
	Text  string `xml:"text"`
}

func readJudged(b *testing.B) (documents, questions []judgedText, relevant map[string][]string) {
	read := func(name string) string {
		file, err := os.ReadFile(filepath.Join(*cranfield, name))
		OK(b, err)
		return string(file)
	}
	var set struct {
		Documents []judgedText `xml:"doc"`
		Questions []judgedText `xml:"top"`
	}
	OK(b, xml.Unmarshal([]byte("<all>"+read("cran.all.1400.xml")+"</all>"), &set))
	OK(b, xml.Unmarshal([]byte(read("cran.qry.xml")), &set))
	relevant = map[string][]string{}
	for line := range strings.Lines(read("cranqrel.trec.txt")) { // it numbers the questions by position
		if f := strings.Fields(line); len(f) == 4 && f[3] != "0" {
			relevant[f[0]] = append(relevant[f[0]], f[2])
		}
	}
	return set.Documents, set.Questions, relevant
}

// plainBM25 ranks whole documents by their words in lower case, with k1 = 1.2 and b = 0.75.
func plainBM25(documents []judgedText) func(question string) []string {
	words := func(text string) []string { return regexp.MustCompile(`\w+`).FindAllString(strings.ToLower(text), -1) }
	counts, lengths, total := map[string]map[string]float64{}, map[string]float64{}, 0.0
	for _, d := range documents {
		for _, word := range words(d.Title + " " + d.Text) {
			if counts[word] == nil {
				counts[word] = map[string]float64{}
			}
			counts[word][d.ID]++
			lengths[d.ID]++
			total++
		}
	}
	n := float64(len(documents))
	return func(question string) []string {
		scores := map[string]float64{}
		for _, word := range words(question) {
			holders := float64(len(counts[word]))
			for id, count := range counts[word] {
				scores[id] += math.Log(1+(n-holders+0.5)/(holders+0.5)) * count / (count + 1.2*(0.25+0.75*lengths[id]*n/total))
			}
		}
		return slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	}
}

// BenchmarkQuality scores search by words on the Cranfield collection, beside plain BM25.
func BenchmarkQuality(b *testing.B) {
	if *cranfield == "" {
		b.Skip("give -cranfield DIR")
	}
	a := openBench(b)
	configure(b, a, spec.Document{Collections: []spec.Collection{{Name: "cranfield"}}})
	documents, questions, relevant := readJudged(b)
	for _, d := range documents {
		if strings.TrimSpace(d.Text) != "" {
			text := "# " + strings.Join(strings.Fields(d.Title), " ") + "\n\n" + d.Text
			_, err := a.Knowledge.Put(b.Context(), operator, knowledge.Upload{Collection: "cranfield", Name: d.ID + ".md", Content: []byte(text)})
			OK(b, err)
		}
	}
	bridle := func(question string) (ids []string) {
		found, err := a.Knowledge.Try(b.Context(), operator, knowledge.Try{Query: question, Limit: 30})
		OK(b, err)
		for _, p := range found.Passages {
			if id := strings.TrimSuffix(path.Base(p.Source), ".md"); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
		return ids
	}
	for name, rank := range map[string]func(string) []string{"bridle": bridle, "bm25": plainBM25(documents)} {
		var ndcg, recall float64
		for i, question := range questions {
			wanted, ids := relevant[fmt.Sprint(i+1)], rank(question.Title)
			var gain, ideal float64
			for at := range 10 {
				if at < len(ids) && slices.Contains(wanted, ids[at]) {
					gain, recall = gain+1/math.Log2(float64(at+2)), recall+1/float64(len(wanted))
				}
				if at < len(wanted) {
					ideal += 1 / math.Log2(float64(at+2))
				}
			}
			ndcg += gain / ideal
		}
		b.ReportMetric(ndcg/float64(len(questions)), name+"-nDCG@10")
		b.ReportMetric(recall/float64(len(questions)), name+"-recall@10")
	}
}

// BenchmarkLatency searches made-up passages of 80 words, drawn by Zipf's law, in documents of 100.
// One reader's role admits 1% of them, and another's all.
func BenchmarkLatency(b *testing.B) {
	a, model := openBench(b), newEmbedder(b, 384)
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 20, 30_000)
	words := func(n int) string {
		var text strings.Builder
		for range n {
			fmt.Fprintf(&text, "w%d ", zipf.Uint64())
		}
		return text.String()
	}
	analyze := func() { _, err := a.Pool.Exec(b.Context(), "ANALYZE"); OK(b, err) }
	measure := func(name string, passages int) {
		for _, role := range []string{"group0", "all"} {
			b.Run(fmt.Sprintf("%s/%d/%s", name, passages, role), func(b *testing.B) {
				var times []time.Duration
				for b.Loop() {
					began := time.Now()
					found, err := a.Knowledge.Try(b.Context(), operator, knowledge.Try{Query: words(6), Access: knowledge.Access{Roles: []string{role}}})
					OK(b, err)
					Equal(b, []any{len(found.Passages), found.Note}, []any{8, ""})
					times = append(times, time.Since(began))
				}
				slices.Sort(times)
				b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			})
		}
	}
	OK(b, a.Start(b.Context()))
	stored := 0
	for _, passages := range []int{10_000, 100_000} {
		configure(b, a, spec.Document{Collections: []spec.Collection{{Name: "load"}}})
		for ; stored < passages/100; stored++ {
			text := ""
			for range 100 {
				text += "## Part\n" + words(80) + "\n"
			}
			_, err := a.Knowledge.Put(b.Context(), operator, knowledge.Upload{
				Collection: "load", Name: fmt.Sprint(stored, ".md"), Content: []byte(text), Access: knowledge.Access{Roles: []string{"all", fmt.Sprint("group", stored%100)}},
			})
			OK(b, err)
		}
		analyze()
		measure("words", passages)

		configure(b, a, spec.Document{
			Models: []spec.Model{{Name: "vectors", BaseURL: model.URL, Model: "words"}}, Collections: []spec.Collection{{Name: "load", EmbeddingModel: "vectors"}},
		})
		for waiting := true; waiting; time.Sleep(time.Second) {
			OK(b, a.Pool.QueryRow(b.Context(), "SELECT EXISTS (SELECT FROM document_versions WHERE embedded_with = '')").Scan(&waiting))
		}
		analyze()
		measure("hybrid", passages)
	}
}
