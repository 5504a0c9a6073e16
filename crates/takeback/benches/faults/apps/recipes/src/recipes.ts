export type Recipe = {
  slug: string;
  title: string;
  minutes: number;
  serves: number;
  vegetarian: boolean;
  ingredients: [grams: number, name: string][];
  method: string;
  tips?: string[];
};

export const recipes: Recipe[] = [
  {
    slug: "lentil-soup",
    title: "Lentil soup",
    minutes: 40,
    serves: 4,
    vegetarian: true,
    ingredients: [
      [300, "red lentils"],
      [200, "carrots"],
    ],
    method: "Simmer in salted water until soft, then blend.",
    tips: ["Finish with lemon.", "It freezes well."],
  },
  {
    slug: "chicken-rice",
    title: "Chicken rice",
    minutes: 50,
    serves: 2,
    vegetarian: false,
    ingredients: [
      [350, "chicken thighs"],
      [150, "rice"],
    ],
    method: "Brown the chicken, add rice and water, and cover until cooked through.",
    tips: ["Rinse the rice first."],
  },
  {
    slug: "tomato-pasta",
    title: "Tomato pasta",
    minutes: 20,
    serves: 2,
    vegetarian: true,
    ingredients: [
      [200, "spaghetti"],
      [400, "tomatoes"],
    ],
    method: "Cook the tomatoes down while the pasta boils, then toss together.",
    tips: ["Keep some pasta water."],
  },
  {
    slug: "baked-salmon",
    title: "Baked salmon",
    minutes: 25,
    serves: 2,
    vegetarian: false,
    ingredients: [
      [280, "salmon"],
      [200, "green beans"],
    ],
    method: "Bake on one tray at 200 °C for 15 minutes.",
  },
];
