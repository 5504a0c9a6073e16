import { Check, Moon, Sun, SunMoon } from "lucide-react";
import { useStore } from "../lib/store";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import { theme } from "./theme";

const themes = [
  { name: "", label: "As the system", icon: SunMoon },
  { name: "light", label: "Light", icon: Sun },
  { name: "dark", label: "Dark", icon: Moon },
] as const;

export function ThemeMenu({ className }: { className?: string }) {
  const chosen = useStore(theme);
  const current = themes.find(({ name }) => name === chosen) ?? themes[0];
  return (
    <Menu trigger={<IconButton icon={current.icon} label="Theme" className={className} />}>
      {themes.map((each) => (
        <MenuItem key={each.name} icon={each === current ? Check : each.icon} onSelect={() => theme.set(each.name)}>
          {each.label}
        </MenuItem>
      ))}
    </Menu>
  );
}
