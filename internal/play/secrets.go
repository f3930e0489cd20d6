package play

import "github.com/sursa-sim/sursa-sim/internal/signature"

// rotatedSecret returns a secret that is new to the trial and to the receiver. Trials
// share them, since every record must be searched for each secret that was ever used.
func (m move) rotatedSecret() *signature.Secret {
	if m.trial.rotations == len(m.spareSecrets) {
		m.spareSecrets = append(m.spareSecrets, signature.Generate())
	}
	m.trial.rotations++
	return m.spareSecrets[m.trial.rotations-1]
}
