/** What `--physical` and its fellows add to the settings of a check. */
export interface PhysicalSettings {
  /** Read the registers of every link, and not only of those that have a finding. */
  readonly physical?: boolean;
}
