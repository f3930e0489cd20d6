package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sursa-sim/sursa-sim/internal/signature"
)

func (a *app) secretCommand() *cobra.Command {
	var given string
	var standard bool
	cmd := &cobra.Command{
		Use:   "secret",
		Short: "Make a signing secret, or convert the current one for a stock library",
		Long: `Prints a new secret in Sursa's form: whsec_ and 32 random bytes in base64url.

Stock Standard Webhooks libraries expect padded standard base64, and refuse or
misread most of Sursa's secrets. --standard prints the current secret in their form.`,
		Example: `  export SURSA_WEBHOOK_SECRET=$(sursa-sim secret)
  sursa-sim secret --standard`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if given != "" && !standard {
				return errors.New("--secret goes with --standard; without either, a new secret is made")
			}
			out := signature.Generate().Reveal()
			if standard {
				current, err := a.secret(given)
				if err != nil {
					return err
				}
				out = current.Standard()
			}
			_, err := fmt.Fprintln(a.stdout, out)
			return err
		},
	}
	cmd.Flags().BoolVar(&standard, "standard", false, "print the current secret in padded standard base64")
	secretFlag(cmd, &given)
	return cmd
}
