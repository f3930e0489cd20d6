package tui

import (
	"strconv"

	tea "charm.land/bubbletea/v2"
)

// menu is a short list of choices, shown in place of the timeline.
type menu struct {
	title, note string
	items       []item
	at          int
	choose      func(i int) tea.Cmd
	// ticked, if set, says which items are in force.
	ticked func(i int) bool
	// stays keeps the menu open after a choice.
	stays bool
}

type item struct{ name, about string }

// maxShortcut is the last item that a digit chooses.
const maxShortcut = 9

func (m *model) show(u *menu) { m.menu, m.page = u, listPage }

// pick handles a key of the open menu. Any other key closes it, and is not taken.
func (m *model) pick(k tea.KeyPressMsg) (cmd tea.Cmd, taken bool) {
	u, n := m.menu, len(m.menu.items)
	switch name := k.String(); name {
	case "down", "j":
		u.at = (u.at + 1) % n
		return nil, true
	case "up", "k":
		u.at = (u.at + n - 1) % n
		return nil, true
	case "enter", "space":
	default:
		digit, err := strconv.Atoi(name)
		if err != nil || digit < 1 || digit > n {
			m.menu = nil
			return nil, name == "esc"
		}
		u.at = digit - 1
	}
	if !u.stays {
		m.menu = nil
	}
	return u.choose(u.at), true
}

func (m *model) menuPane(width, height int) []string {
	u := m.menu
	lines := []string{m.rule(heading.on(u.title), width)}
	nameWidth := 0
	for _, it := range u.items {
		nameWidth = max(nameWidth, m.cells(it.name))
	}
	for i := window(0, u.at, len(u.items), height-1); i < len(u.items); i++ {
		digit, tick, name := " ", "", plain
		if i < maxShortcut {
			digit = strconv.Itoa(i + 1)
		}
		if u.ticked != nil {
			tick = dim.on("[ ] ")
			if u.ticked(i) {
				tick = good.on("[✓] ")
			}
		}
		if i == u.at {
			name = selected
		}
		lines = append(lines, pointer(i == u.at)+accent.on(digit)+" "+tick+name.on(" "+m.fit(u.items[i].name, nameWidth+1))+" "+dim.on(u.items[i].about))
	}
	return exactly(append(append(lines, ""), m.hang("  ", m.wrap(plain, u.note, width-3))...), height)
}

// pointer is the two cells that start a row of a list.
func pointer(chosen bool) string {
	if chosen {
		return accent.on("▸ ")
	}
	return "  "
}
