package traces_test

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	conventions "go.opentelemetry.io/otel/semconv/v1.41.0"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"bridle/internal/fault"
	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

// A receiver takes OTLP over HTTP.
type receiver struct {
	mu    sync.Mutex
	spans []*otlp.Span
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	var export otlp.TracesData
	if request.URL.Path != "/v1/traces" || request.Header.Get("X-Key") != "k" || proto.Unmarshal(body, &export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			r.spans = append(r.spans, scope.GetSpans()...)
		}
	}
}

// named waits for a span of the name, and returns all that have it.
func (r *receiver) named(t *testing.T, name string) (spans []*otlp.Span) {
	t.Helper()
	Eventually(t, "the span "+name+" arrives", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		spans = slices.DeleteFunc(slices.Clone(r.spans), func(s *otlp.Span) bool { return s.GetName() != name })
		return len(spans) > 0
	})
	return spans
}

func attributeOf[Key ~string](span *otlp.Span, key Key) string {
	for _, pair := range span.GetAttributes() {
		if pair.GetKey() == string(key) {
			return pair.GetValue().GetStringValue() + strings.TrimPrefix(fmt.Sprint(pair.GetValue().GetIntValue()), "0")
		}
	}
	return ""
}

func configure(p Person, model *Model, server *Server) {
	p.T.Helper()
	_, err := p.Client.Raw(p.T.Context(), "PUT /config", "application/yaml", []byte(strings.NewReplacer("$MODEL", model.URL, "$SERVER", server.URL).Replace(Basics)))
	OK(p.T, err)
}

// One task outlives a kill -9 in mid-write, and is then seen through triage, the command, spans and logs.
func TestTheRealProgram(t *testing.T) {
	t.Parallel()
	model, server, spans := NewModel(t), NewServer(t), &receiver{}
	server.Write("change", ChangeSchema, func(ctx context.Context, _ Arrival) (string, error) { <-ctx.Done(); return "", nil })
	endpoint := httptest.NewServer(spans)
	t.Cleanup(endpoint.Close)
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=k", "OTEL_BSP_SCHEDULE_DELAY=20"}
	data := t.TempDir()
	first := Serve(t, env, "serve", "--data", data)
	configure(first.Person, model, server)
	model.Replies(Use("dispatch", `{"agent":"support","brief":"`+marker+`"}`), Say(marker))
	model.RepliesTo("You are support.", Plan(Step("billing_change", `"required": true`)), Use(marker, `{}`), Use("billing_change", `{"quote_id":"`+marker+`"}`), Say(marker))
	task := first.Submit("main", marker)
	first.Approve(task, run.KindPlan)
	write := first.Asked(task, run.KindWrite)
	spans.named(t, "execute_tool unknown")
	first.Decide(write, run.Approve, "")
	Eventually(t, "the write is in flight", func() bool { return len(server.Calls()) > 0 })
	first.End(syscall.SIGKILL)

	second := Serve(t, env, "serve", "--data", data)
	doubt := second.Asked(task, run.KindUnknown)
	blames(second.Person, task, fault.Runtime, "INTERRUPTED")
	second.Decide(doubt, run.DidNotHappen, "")
	blames(second.Person, second.Ends(task, run.FailedRun), fault.Runtime, "INTERRUPTED")
	printed, status := second.CLI("trace", task.ID.String())
	Equal(t, status, 0)
	Contains(t, printed, "    Write billing_change", "Taken over", "It went wrong at the runtime boundary.")

	root, child, call := spans.named(t, "invoke_agent main")[0], spans.named(t, "invoke_agent support")[0], spans.named(t, "execute_tool billing_change")[0]
	chats := spans.named(t, "chat scripted")
	Equal(t, len(chats), len(model.Requests()))
	Equal(t, [][]byte{root.GetParentSpanId(), child.GetParentSpanId(), call.GetParentSpanId()}, [][]byte{nil, root.GetSpanId(), child.GetSpanId()})
	Equal(t, server.Calls()[0].Meta["traceparent"], any(fmt.Sprintf("00-%x-%x-01", call.GetTraceId(), call.GetSpanId())))
	Equal(t, chats[0].GetKind(), otlp.Span_SPAN_KIND_CLIENT)
	Equal(t,
		[]string{
			attributeOf(root, conventions.GenAIOperationNameKey), attributeOf(chats[0], conventions.GenAIOperationNameKey), attributeOf(call, conventions.GenAIOperationNameKey),
			attributeOf(chats[0], conventions.GenAIProviderNameKey), attributeOf(chats[0], conventions.GenAIRequestModelKey), attributeOf(chats[0], conventions.GenAIUsageInputTokensKey),
			attributeOf(child, conventions.GenAIAgentNameKey), attributeOf(call, conventions.GenAIToolNameKey), attributeOf(call, conventions.ErrorTypeKey),
		}, []string{
			conventions.GenAIOperationNameInvokeAgent.Value.AsString(), conventions.GenAIOperationNameChat.Value.AsString(), conventions.GenAIOperationNameExecuteTool.Value.AsString(),
			conventions.GenAIProviderNameOpenAI.Value.AsString(), "scripted", fmt.Sprint(len(model.Requests()[0].Body) / 4), "support", "billing_change", "runtime",
		})
	for _, span := range slices.Concat(chats, spans.named(t, "execute_tool unknown"), spans.named(t, "approval plan"), []*otlp.Span{root, child, call}) {
		Equal(t, hex.EncodeToString(span.GetTraceId()), hex.EncodeToString(task.ID[:]))
		Lacks(t, span.String(), marker)
	}

	_, status = second.CLI("erase", "--task", task.ID.String())
	Equal(t, status, 1)
	printed, _ = second.CLI("erase", "--task", task.ID.String(), "--yes")
	Equal(t, printed, "Erased 1 task.\n")
	Contains(t, second.Output(), "task="+task.ID.String()+" run=1", "outcome=failed boundary=runtime")
	Lacks(t, first.Output()+second.Output(), marker)
}

func TestACollectorThatNeverAnswersHoldsNothingUp(t *testing.T) {
	t.Parallel()
	model, server, got := NewModel(t), NewServer(t), make(chan string, 100)
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "chat scripted") { // the run's span may come alone before it
			got <- string(body)
			<-r.Context().Done()
		}
	}))
	t.Cleanup(endpoint.Close)
	bridle := Serve(t, []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint.URL, "OTEL_BSP_SCHEDULE_DELAY=20", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true",
		"OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_BSP_MAX_QUEUE_SIZE=2",
	}, "serve", "--data", t.TempDir())
	configure(bridle.Person, model, server)
	model.Replies(done)
	bridle.Ends(bridle.Submit("main", marker), run.Completed)
	Contains(t, <-got, marker, "gen_ai.output.messages") // content, since it was asked for
	for range 5 {
		bridle.Ends(bridle.Submit("main", "Again"), run.Completed)
	}
	Equal(t, len(search(bridle.Person, "q", "again")), 5)
	Equal(t, bridle.End(syscall.SIGTERM), 0)
}
