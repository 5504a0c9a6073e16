import type { components } from "./schema.gen";

type Schemas = components["schemas"];

export type AppEvent = Schemas["Event"];
export type ApiError = Schemas["ApiError"];
export type App = Schemas["App"];
export type Budget = Schemas["Budget"];
export type Check = Schemas["Check"];
export type FileDiff = Schemas["FileDiff"];
export type History = Schemas["History"];
export type Image = Schemas["Image"];
export type LocalServer = Schemas["LocalServer"];
export type ModelChoices = Schemas["ModelChoices"];
export type ModelInfo = Schemas["ModelInfo"];
export type ModelSettings = Schemas["ModelSettings"];
export type Moved = Schemas["Moved"];
export type NewApp = Schemas["NewApp"];
export type NewTurn = Schemas["NewTurn"];
export type Permission = Schemas["Permission"];
export type PlanEntry = Schemas["PlanEntry"];
export type PreviewStatus = Schemas["PreviewStatus"];
export type Progress = Schemas["Progress"];
export type Step = Schemas["Step"];
export type StepEdit = Schemas["StepEdit"];
export type Turn = Schemas["Turn"];
export type Usage = Schemas["Usage"];
export type Version = Schemas["Version"];
export type VersionLabel = Schemas["VersionLabel"];
