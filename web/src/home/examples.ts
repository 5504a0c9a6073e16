import { CalendarCheck, ChefHat, Layers, Receipt } from "lucide-react";

export const examples = [
  {
    icon: CalendarCheck,
    label: "Habit tracker",
    prompt: "A habit tracker. I add habits, tick them off each day and see my week at a glance.",
  },
  {
    icon: Receipt,
    label: "Bill splitter",
    prompt: "A bill splitter for trips with friends. We enter who paid for what, and it works out who owes whom.",
  },
  {
    icon: Layers,
    label: "Flashcards",
    prompt: "Flashcards for learning Spanish. Cards flip when tapped, and the ones I miss come back sooner.",
  },
  {
    icon: ChefHat,
    label: "Meal planner",
    prompt: "A weekly meal planner that turns the recipes I pick into one shopping list.",
  },
];
