package adminpage

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/internal/admin/tryout"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/yamldoc"
	"bridle/web/site"
	"bridle/web/ui"
)

const modelTestPath, modelChoicesPath = "/admin/models/test", "/admin/models/choices"

// MountModels adds the section of model servers, with its test.
func MountModels(s *site.Site, bench *tryout.Service) {
	Section{
		Name: "models", Title: "Models", Noun: "model", About: "Any server that speaks OpenAI's API or Anthropic's.", Fields: modelFields,
		Check: func(began *spec.Config, key string, typed *spec.Document) error {
			return checkProviderChange(began, key, typed.Models[0])
		},
		List: FromConfig(modelList),
		Detail: func(_ context.Context, _ identity.Person, _ *spec.Config, name string) (templ.Component, error) {
			return modelTest(name), nil
		},
	}.Mount(s, bench.Admin)
	s.Post(modelTestPath, func(c echo.Context, by identity.Person) error {
		checks, err := bench.TestModel(c.Request().Context(), by, c.FormValue("key"))
		if err != nil {
			return err
		}
		return site.Fragment(c, http.StatusOK, modelChecks(checks))
	})
	s.Post(modelChoicesPath, func(c echo.Context, by identity.Person) error {
		now, err := bench.Admin.Live(c.Request().Context(), by)
		if err != nil {
			return err
		}
		typed := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
		m := spec.Model{Name: typed("key"), Preset: typed("preset"), BaseURL: typed("base_url"), API: spec.API(typed("api")), APIKey: spec.Secret(typed("api_key"))}
		if checkProviderChange(now, m.Name, m) != nil {
			return site.Fragment(c, http.StatusOK, ui.Notice(ui.Bad, "The address is still that of the old provider. Empty it, or give another."))
		}
		names, err := bench.ListModels(c.Request().Context(), by, m)
		if _, message, refused := site.Refused(err); refused {
			return site.Fragment(c, http.StatusOK, ui.Notice(ui.Bad, message))
		} else if err != nil {
			return err
		}
		return site.Fragment(c, http.StatusOK, modelChoices(names, typed("model")))
	})
}

// checkProviderChange keeps a new provider's key from being sent to the address of the old one.
func checkProviderChange(began *spec.Config, key string, typed spec.Model) error {
	old, _ := spec.Find(began.Document.Models, key)
	was, now := old.Provider(), typed.Provider()
	ownAddress, newKey := (&spec.Model{BaseURL: old.BaseURL}).Provider().Name == was.Name, typed.APIKey != "" && typed.APIKey != spec.Stored
	if was.Name == "" || was.Name == now.Name || typed.Preset == old.Preset || typed.BaseURL != old.BaseURL || !ownAddress && !newKey {
		return nil
	}
	return yamldoc.Problems{{Field: "/models/0/base_url", Message: "this is still the address that was given for " + was.Title + "; empty it, or give another"}}
}

func modelFields(now *spec.Config) []Field {
	presets := []ui.Option{{Label: "Another, or as the address shows"}}
	for _, preset := range spec.Presets {
		presets = append(presets, ui.Option{Value: preset.Name, Label: preset.Title})
	}
	efforts := []ui.Option{{Label: "The model's usual one"}}
	for _, effort := range spec.Efforts {
		efforts = append(efforts, ui.Option{Value: string(effort)})
	}
	return slices.Concat([]Field{
		NewField(Line, "name", "Name", "Agents use the model named default, or else the first, unless they name another.").Starting(spec.DefaultModel).Needed(),
		NewField(Line, "preset", "Provider", "Bridle then keeps within that provider's limits.").Among(presets...),
		NewField(Line, "base_url", "Address", "Leave empty for the provider's usual address. Azure, Bedrock and llama.cpp need yours.").Like("http://127.0.0.1:11434/v1"),
		NewField(Secret, "api_key", "API key", "Stored encrypted, and sent only to this address."),
		NewField(Line, "model", "Model", "Its name on that server. On Azure, that of your deployment.").Like("qwen3").Needed().Above(modelChooser()),
		NewField(Line, "effort", "Effort", "How hard it thinks. Few models have every level.").Among(efforts...),
		NewField(YAML, "images", "Takes images", "Otherwise each image is replaced by a short note.").
			Among(ui.Option{Label: "If its provider's models do"}, ui.Option{Value: "true", Label: "Yes"}, ui.Option{Value: "false", Label: "No"}),
		NewField(Line, "fallback", "Fallback", "Takes over a run when this model keeps failing or stays busy.").Among(OptionsOf(now, "models", "None")...),
	}, Grouped("Prices, in dollars for a million tokens",
		NewField(Number, "prices/input", "Input", "Costs and cost budgets count only models that have prices."),
		NewField(Number, "prices/cached", "Cached input", "Empty takes the price of input."),
		NewField(Number, "prices/cache_write", "Input that is written to the cache", "Leave empty for 1.25 times the price of input."),
		NewField(Number, "prices/output", "Output", ""),
		NewField(Number, "prices/long/above", "A request is long above, in tokens", "Only where long ones cost more.").Like("200000"),
		NewField(Number, "prices/long/input", "Input of a long request", ""),
		NewField(Number, "prices/long/output", "Output of a long request", ""),
	), Grouped("Limits",
		NewField(Number, "context_tokens", "Context size, in tokens", "").Like("128000"),
		NewField(Number, "max_output_tokens", "Longest reply, in tokens", "Empty leaves it to the server. Anthropic's API needs a limit, and gets 32,000."),
		NewField(Number, "max_tools", "Most tools in a request", "Leave empty for the provider's limit, or 128 if that is not known."),
		NewField(Number, "max_concurrent", "Most requests at once, from all nodes", "Empty is no limit."),
		NewField(Line, "idle_timeout", "Longest silence in a reply", "").Like("2m"),
	), Grouped("Requests",
		NewField(Line, "api", "API", "").Among(ui.Option{Label: "The provider's usual one"},
			ui.Option{Value: string(spec.Chat), Label: "Chat Completions"}, ui.Option{Value: string(spec.Responses), Label: "Responses"},
			ui.Option{Value: string(spec.Anthropic), Label: "Anthropic's Messages"}),
		NewField(YAML, "parameters", "More parameters", "Sent with every request.").Like("temperature: 0.2"),
	))
}
