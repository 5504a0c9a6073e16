import { Paperclip } from "lucide-react";
import type { Service } from "../service";
import { UploadsPanel } from "./UploadsPanel";

export const files: Service = {
  onceAdded: "files",
  dataSections: [{ name: "Uploads", Icon: Paperclip, Panel: UploadsPanel }],
};
