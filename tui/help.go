package tui

func (m *model) helpLines() []string {
	const column = 39
	keys := func(title string, commands []command) []string {
		lines := []string{bold.on(" " + title)}
		for _, c := range commands {
			if h := c.Help(); h.Key != "" {
				lines = append(lines, " "+m.fit(accent.on(h.Key), 11)+h.Desc)
			}
		}
		return lines
	}
	left, right := keys("Look", m.looking()), keys("Act", m.acts())
	if m.live == nil {
		right = append(right, m.hang(" ", m.wrap(dim, "Keys that send events and move the clock come with demo, send --tui and serve --tui.", column-2))...)
	}
	lines := append(append(left[:len(left):len(left)], ""), right...)
	if m.width >= 2*column {
		lines = exactly(left, max(len(left), len(right)))
		for i, line := range right {
			lines[i] = m.fit(lines[i], column) + line
		}
	}
	lines = append(lines, "",
		" "+good.on("✓")+" delivered  "+bad.on("✗")+" failed  "+asked.on("◆")+" asked for time  "+waiting.on("○")+" next  "+dim.on("·")+" attempt left",
		" "+good.on("stale✓")+" "+bad.on("forged✗")+" an injected request got the right, the wrong answer", "")
	return append(lines, m.hang(" ", m.wrap(plain, "A delivery gets nine attempts in about 65 hours, and later ones wait behind it. "+
		"Ten failures in a row pause the webhook; 410 disables it.", m.width-1))...)
}
