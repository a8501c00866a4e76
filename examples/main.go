// Command examples runs the stand-ins that the examples' files point to, and prints what reaches them.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"bridle/examples/standin"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	servers, err := standin.Start(ctx, standin.WebAddress, standin.MailAddress, log.New(os.Stdout, "", 0))
	if err != nil {
		fmt.Fprintln(os.Stderr, "examples:", err)
		os.Exit(1)
	}
	defer servers.Close()
	fmt.Printf("The stand-ins are at http://%s and smtp://%s\n", servers.Web, servers.Mail)
	<-ctx.Done()
}
