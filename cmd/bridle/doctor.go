package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"bridle/internal/admin/doctor"
	"bridle/internal/client"
	"bridle/internal/view"
)

type doctorCommand struct{ remote }

func (c *doctorCommand) Run(ctx context.Context, api client.Client) error {
	findings, err := client.Call[view.Page[doctor.Finding]](ctx, api, "POST /doctor", nil)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var verdict error
	for _, finding := range findings.Items {
		mark := "ok"
		if !finding.OK {
			mark, verdict = "FAULT", exitStatus(1)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", mark, finding.Subject, printable(finding.Detail))
	}
	return cmp.Or(table.Flush(), verdict)
}
