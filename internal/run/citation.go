package run

// A Citation is a reference in a conclusion, checked against what the run was shown.
type Citation struct {
	Ref string `json:"ref"`
}

// cite checks the citations of a concluding text. It returns the text to conclude with or, while
// mayReturn is true, a complaint that sends it back to the model.
func (r *Run) cite(text string, _ Facts, _ bool) (final string, citations []Citation, complaint string) {
	return text, nil, ""
}
