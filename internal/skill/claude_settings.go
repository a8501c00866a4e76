package skill

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

const settingOpening = "${user_config."

// An option is a value that a plugin asks of whoever installs it.
type option struct {
	Default   jsontext.Value `json:"default"`
	Sensitive bool           `json:"sensitive"`
}

func (p *plugin) options() (options map[string]option) {
	_ = json.Unmarshal(p.Options, &options) // any other form declares none
	return options
}

// setting returns what a placeholder such as ${user_config.region} stands for, or else why it has no value.
func (p *plugin) setting(placeholder string) (content, lack string) {
	name := strings.TrimSuffix(strings.TrimPrefix(placeholder, settingOpening), "}")
	o, declared := p.options()[name]
	given, isGiven := p.Settings[name]
	switch {
	case !declared:
		return "", "its plugin does not declare it"
	case o.Sensitive:
		return "", "it is sensitive, and a model would read it"
	case isGiven:
		return given, ""
	case o.Default != nil:
		return gjson.ParseBytes(o.Default).String(), ""
	}
	return "", fmt.Sprintf("install it again with the setting %s=VALUE", name)
}

// Settings returns what an admin gave for the options of the item's plugin.
func (it *Item) Settings() map[string]string {
	if it.plugin == nil {
		return nil
	}
	return it.plugin.Settings
}

// Set gives a value to an option of the item's plugin, and reports whether it has such a one that is not sensitive.
func (it *Item) Set(name, content string) bool {
	p := it.plugin
	if p == nil {
		return false
	} else if o, declared := p.options()[name]; !declared || o.Sensitive {
		return false
	} else if p.Settings == nil {
		p.Settings = map[string]string{}
	}
	p.Settings[name], p.amended = content, true
	return true
}
